"""How an estimator is asked, going by the methods that it has."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from rle_cli.core import Array
from rle_cli.errors import UsageError
from rle_cli.modalities.base import Feed
from rle_cli.modalities.table import TABLE
from rle_cli.modalities.text import TEXT
from rle_cli.models.base import Model, ModelCard
from rle_cli.models.source import Request
from rle_cli.models.sources.estimators import boosters, trees
from rle_cli.models.sources.estimators.fitted_columns import schema_of, wrapped_estimators
from rle_cli.models.sources.estimators.head import Head
from rle_cli.models.sources.functions import FunctionModel
from rle_cli.notices import Notice
from rle_cli.settings import Settings


class EstimatorModel(FunctionModel):
    engine = "scikit-learn"

    def __init__(self, card: ModelCard, head: Head, feed: Feed, settings: Settings) -> None:
        super().__init__(card, lambda rows: head.predict(self._as_fitted(rows)), feed, settings)
        self._decide = head.decide
        if card.schema.names is None and card.schema.count:
            in_order = "The model knows no column names, so the file's columns were taken in order."
            self.notices = (Notice("header", in_order),)

    def decide(self, inputs: Any) -> int | None:
        decide = self._decide
        return self._feed.call(lambda rows: decide(self._as_fitted(rows)), inputs) if decide else None

    def _as_fitted(self, rows: Any) -> Any:
        schema = self.card.schema
        if schema.names or not schema.count:
            return rows
        # An array cannot hold what a frame with numbered columns can.
        is_plain = not any(isinstance(dtype, pd.CategoricalDtype) for dtype in rows.dtypes)
        return rows.to_numpy() if is_plain else rows.set_axis(range(schema.count), axis=1)


def wrap_estimator(estimator: Any, name: str, revision: str, request: Request) -> Model:
    if not hasattr(estimator, "predict"):
        raise UsageError(
            f"--model {name} holds a {type(estimator).__name__}, which cannot predict; save the fitted estimator or "
            "Pipeline itself"
        )
    try:
        if hasattr(estimator, "__sklearn_tags__") and not boosters.library_of(estimator):
            check_is_fitted(estimator)
    except NotFittedError as error:
        raise UsageError(f"--model {name} is not fitted; call fit before saving it") from error
    schema, head = schema_of(estimator), boosters.head_of(estimator) or _head(estimator, name)
    # A Pipeline that starts with a vectoriser takes strings and knows no columns.
    may_read_text = schema.count is None and _any_inside(estimator, _is_pipeline)
    modality = request.choose(TEXT, TABLE) if may_read_text else TABLE
    steps = {"features": schema.names and list(schema.names), "feature_count": schema.count}
    card = ModelCard(name, revision, modality.name, head.labels, head.scores, steps, schema, head.default_target)
    model = EstimatorModel(card, head, modality.feed(request.settings, schema), request.settings)
    model.tree_values = partial(trees.tree_values, estimator) if trees.is_sum_of_trees(estimator, head.scores) else None
    return model


def _is_pipeline(estimator: Any) -> bool:
    return isinstance(estimator, Pipeline)


def _any_inside(estimator: Any, test: Callable[[Any], bool]) -> bool:
    inner = [estimator[-1]] if _is_pipeline(estimator) else wrapped_estimators(estimator)[:20]
    return test(estimator) or any(_any_inside(step, test) for step in inner)


def _head(estimator: Any, name: str) -> Head:
    classes = getattr(estimator, "classes_", None)
    if classes is None or not len(classes):
        return Head(estimator.predict, None, "raw")
    if np.ndim(classes[0]):
        return _several_outputs(estimator, classes, name)
    labels = [str(label) for label in classes]

    def decide(rows: Any) -> int | None:
        # A tuned threshold, or an SVM's margin, can overrule the largest probability.
        answer = np.ravel(estimator.predict(rows))
        return next((k for k, label in enumerate(classes) if label == answer[0]), None) if len(answer) == 1 else None

    if hasattr(estimator, "predict_proba"):
        return Head(estimator.predict_proba, labels, "probabilities", decide)
    if not hasattr(estimator, "decision_function"):
        return Head(lambda rows: _indicators(estimator.predict(rows), classes), labels, "probabilities", decide)
    if len(labels) > 2 and _any_inside(estimator, lambda step: getattr(step, "decision_function_shape", "") == "ovo"):
        raise UsageError(
            f"--model {name} ({type(estimator).__name__}) scores pairs of classes, not classes; set its "
            "decision_function_shape to 'ovr', which needs no new fit"
        )

    def margins(rows: Any) -> Array:
        found = estimator.decision_function(rows)
        return np.outer(found, [-1, 1]) if found.ndim == 1 else found  # one margin speaks for the second class

    return Head(margins, labels, "raw", decide)


def _indicators(predicted: Array, classes: Array) -> Array:
    return predicted if predicted.ndim == 2 else predicted[:, None] == classes


def _several_outputs(estimator: Any, classes: list[Array], name: str) -> Head:
    """Yes-or-no outputs get one column each, the chance of their last class. Others get one for each class."""
    if not hasattr(estimator, "predict_proba"):
        raise UsageError(
            f"--model {name} ({type(estimator).__name__}) has several outputs and no probabilities; wrap it in a "
            "function that returns the scores to explain"
        )
    is_binary = all(len(own) <= 2 for own in classes)

    def probabilities(rows: Any) -> Array:
        found = estimator.predict_proba(rows)
        if not isinstance(found, list):  # a chain has picked each last class already
            return found
        # An output that was never 1 in training has only its "no".
        last = [p[:, -1] * (len(own) > 1 or bool(own[0])) for p, own in zip(found, classes, strict=True)]
        return np.column_stack(last) if is_binary else np.hstack(found)

    labels = [f"{output}={label}" for output, own in enumerate(classes) for label in own]
    return Head(probabilities, None if is_binary else labels, "probabilities")
