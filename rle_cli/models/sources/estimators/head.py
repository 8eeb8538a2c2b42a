"""The part of an estimator that is explained, going by the methods that it has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rle_cli.core import Array
from rle_cli.errors import UsageError
from rle_cli.models.sources.estimators.steps import final_step, predicting_steps
from rle_cli.settings import Scores

Decide = Callable[[Any], Array | None]  # m rows -> their (m,) classes by the estimator's own rule, if it gives them

# Their `predict` is the class of the largest probability by construction, so asking it would only double the calls.
_CHOOSE_THE_LARGEST = frozenset({
    "DecisionTreeClassifier", "ExtraTreeClassifier", "RandomForestClassifier", "ExtraTreesClassifier",
    "GradientBoostingClassifier", "HistGradientBoostingClassifier", "LogisticRegression", "XGBClassifier",
    "LGBMClassifier",
})  # fmt: skip
_LIBRARIES = ("sklearn.", "xgboost.", "lightgbm.")


@dataclass(frozen=True)
class Head:
    """How to get an estimator's scores, and what they are."""

    predict: Callable[[Any], Any]  # m rows -> (m, outputs) or (m,)
    labels: list[str] | None
    scores: Scores
    decide: Decide | None = None
    default_target: int | None = None


def class_finder(predict: Callable[[Any], Any], classes: Sequence[Any]) -> Decide:
    """From rows to the indices of the classes that `predict` gives them.

    A tuned threshold, or an SVM's margin, can overrule the largest probability.
    """

    def index_of(answer: Any) -> int | None:
        for index, label in enumerate(classes):
            if label == answer or str(label) == str(answer):  # CatBoost answers "True" for True
                return index
        return None

    def decide(rows: Any) -> Array | None:
        count = len(rows)
        indices = [index_of(answer) for answer in np.ravel(predict(rows))]
        if len(indices) != count or None in indices:
            return None
        return np.array(indices)

    return decide


def _chooses_the_largest(estimator: Any) -> bool:
    """A user's subclass may have a rule of its own."""
    kind = type(final_step(estimator))
    return kind.__name__ in _CHOOSE_THE_LARGEST and kind.__module__.startswith(_LIBRARIES)


def conventional_head(estimator: Any, name: str) -> Head:
    """For an estimator that keeps to scikit-learn's conventions. `name` is what a message calls it."""
    classes = getattr(estimator, "classes_", None)
    if classes is None or not len(classes):
        return Head(estimator.predict, None, "raw")
    if np.ndim(classes[0]):
        return _multi_output_head(estimator, classes, name)

    labels = [str(label) for label in classes]
    decide = None if _chooses_the_largest(estimator) else class_finder(estimator.predict, classes)
    if hasattr(estimator, "predict_proba"):
        return Head(estimator.predict_proba, labels, "probabilities", decide)
    if not hasattr(estimator, "decision_function"):
        return Head(lambda rows: _indicators(estimator.predict(rows), classes), labels, "probabilities", decide)
    shapes = [getattr(step, "decision_function_shape", None) for step in predicting_steps(estimator)]
    if len(labels) > 2 and "ovo" in shapes:
        raise UsageError(
            f"--model {name} ({type(estimator).__name__}) scores pairs of classes, not classes; set its "
            "decision_function_shape to 'ovr', which needs no new fit"
        )
    return Head(lambda rows: _margin_of_each_class(estimator.decision_function(rows)), labels, "raw", decide)


def _indicators(predicted: Array, classes: Array) -> Array:
    """(m,) classes -> (m, classes) of 0 and 1. A multi-label model's answers have that shape already."""
    if predicted.ndim == 2:
        return predicted
    return predicted[:, None] == classes


def _margin_of_each_class(margins: Array) -> Array:
    """(m,) or (m, classes) -> (m, classes). A lone margin speaks for the second class."""
    if margins.ndim == 1:
        return np.column_stack([-margins, margins])
    return margins


def _multi_output_head(estimator: Any, classes: list[Array], name: str) -> Head:
    """Yes-or-no outputs get one column each, the chance of their last class. Others get one for each class."""
    if not hasattr(estimator, "predict_proba"):
        raise UsageError(
            f"--model {name} ({type(estimator).__name__}) has several outputs and no probabilities; wrap it in a "
            "function that returns the scores to explain"
        )
    is_binary = all(len(output_classes) <= 2 for output_classes in classes)

    def probabilities(rows: Any) -> Array:
        by_output = estimator.predict_proba(rows)
        if not isinstance(by_output, list):  # a chain has picked each last class already
            return by_output
        if not is_binary:
            return np.hstack(by_output)
        return np.column_stack([_chance_of_yes(*output) for output in zip(by_output, classes, strict=True)])

    if is_binary:
        return Head(probabilities, None, "probabilities")
    labels = [f"{output}={label}" for output, output_classes in enumerate(classes) for label in output_classes]
    return Head(probabilities, labels, "probabilities")


def _chance_of_yes(probabilities: Array, classes: Array) -> Array:
    """(m, 1 or 2) -> (m,). An output that was never 1 in training has only its "no"."""
    if len(classes) == 1 and not classes[0]:
        return np.zeros(len(probabilities))
    return probabilities[:, -1]
