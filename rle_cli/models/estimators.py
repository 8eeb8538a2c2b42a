"""scikit-learn estimators and Pipelines."""

from pathlib import Path
from typing import Any

import joblib
import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from rle_cli.errors import UsageError
from rle_cli.models.base import Model, ModelCard
from rle_cli.models.cache import file_revision
from rle_cli.models.functions import FunctionModel
from rle_cli.settings import Modality, Scores, Settings


def load_estimator(path: Path, modality: Modality | None, settings: Settings) -> Model:
    return wrap_estimator(joblib.load(path), str(path), file_revision(path), modality, settings)


def wrap_estimator(estimator: Any, name: str, revision: str, modality: Modality | None, settings: Settings) -> Model:
    if not hasattr(estimator, "predict"):
        raise UsageError(
            f"--model {name} holds a {type(estimator).__name__}, which cannot predict; save the fitted estimator or "
            "Pipeline itself"
        )
    try:
        if hasattr(estimator, "__sklearn_tags__"):
            check_is_fitted(estimator)
    except NotFittedError as error:
        raise UsageError(f"--model {name} is not fitted; call fit before saving it") from error
    features = getattr(estimator, "feature_names_in_", None)
    count = getattr(estimator, "n_features_in_", None)
    # A Pipeline that starts with a vectoriser takes strings and knows no columns.
    reads_text = isinstance(estimator, Pipeline) and count is None and modality != "tabular"
    predict, labels, scores = _output(estimator)
    steps = {"features": None if features is None else list(map(str, features)), "feature_count": count and int(count)}
    card = ModelCard(name, revision, "text" if reads_text else "tabular", labels, scores, steps)
    by_position = features is None and count is not None
    model = FunctionModel(card, (lambda rows: predict(rows.to_numpy())) if by_position else predict, settings)
    model.engine = "scikit-learn"
    if by_position:
        model.notices = ("The model knows no column names, so the file's columns were taken in order.",)
    return model


def _output(estimator: Any) -> tuple[Any, list[str] | None, Scores]:
    """The method to call, the names of its outputs, and what they are."""
    classes = getattr(estimator, "classes_", None)
    if classes is None:
        return estimator.predict, None, "raw"
    if isinstance(classes, list):  # several outputs: the probability of each one's last class
        return (lambda rows: np.column_stack([p[:, -1] for p in estimator.predict_proba(rows)]), None, "probabilities")
    labels = [str(label) for label in classes]
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba, labels, "probabilities"
    if not hasattr(estimator, "decision_function"):
        return lambda rows: estimator.predict(rows)[:, None] == classes, labels, "probabilities"
    if len(labels) == 2:  # one margin, which speaks for the second class
        return lambda rows: np.outer(estimator.decision_function(rows), [-1, 1]), labels, "raw"
    return estimator.decision_function, labels, "raw"
