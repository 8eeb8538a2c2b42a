"""What the outputs of XGBoost, LightGBM and CatBoost are, where scikit-learn's conventions do not tell."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rle_cli.models.sources.estimators.booster_files import catboost_loss, is_catboost_classifier, library_of
from rle_cli.models.sources.estimators.head import Head, class_finder
from rle_cli.models.sources.estimators.steps import final_step
from rle_cli.settings import Scores

_XGBOOST_SCORES: dict[str, Scores] = {
    "binary:logistic": "probabilities",
    "binary:hinge": "probabilities",
    "binary:logitraw": "logits",
    "multi:softprob": "probabilities",
    "multi:softmax": "logits",  # its margins, as it predicts only the class
}
_LIGHTGBM_CLASSIFIERS = ("binary", "cross_entropy", "multiclass", "multiclassova")


def booster_head(estimator: Any) -> Head | None:
    """None for a model that keeps to the conventions. The booster may be a Pipeline's last step, or a search's best."""
    booster = final_step(estimator)
    heads = {"xgboost": _xgboost_head, "lightgbm": _lightgbm_head, "catboost": _catboost_head}
    library = library_of(booster)
    return heads[library](estimator, booster) if library else None


def on_arrays(head: Head) -> Head:
    """XGBoost's head, given an array in place of a frame of plain numbers.

    It reads both as float32. But it reads a frame column by column, which is most of a small call's time.
    """

    def predict(rows: Any) -> Any:
        is_frame = isinstance(rows, pd.DataFrame)
        if is_frame and all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in rows.dtypes):
            return head.predict(rows.to_numpy(dtype=np.float32))
        return head.predict(rows)

    return replace(head, predict=predict)


def _xgboost_head(estimator: Any, model: Any) -> Head | None:
    import xgboost

    if isinstance(model, xgboost.Booster):
        return _xgboost_booster_head(model)
    if not isinstance(model, xgboost.XGBClassifier):
        return None
    objective, _, n_targets = _xgboost_task(model.get_booster())
    gives_logits = objective == "binary:logitraw"  # then predict_proba gives margins
    if n_targets > 1:  # its classes_ are still 0 and 1
        return Head(estimator.predict_proba, None, "multilabel" if gives_logits else "probabilities")
    if gives_logits:
        decide = class_finder(estimator.predict, [0, 1])
        return Head(lambda rows: estimator.predict_proba(rows)[:, 1], ["0", "1"], "logits", decide)
    return None


def _xgboost_booster_head(booster: Any) -> Head:
    import xgboost

    objective, n_classes, n_targets = _xgboost_task(booster)

    def predict(rows: Any) -> Any:
        matrix = xgboost.DMatrix(rows, feature_names=booster.feature_names, enable_categorical=True)
        return booster.predict(matrix, output_margin=objective == "multi:softmax")

    scores = _XGBOOST_SCORES.get(objective, "raw")
    if scores == "logits" and n_targets > 1:
        scores = "multilabel"
    return _plain_head(predict, scores, max(n_classes, n_targets))


def _xgboost_task(booster: Any) -> tuple[str, int, int]:
    """The objective's name, the number of classes (0 for two) and the number of targets."""
    learner = json.loads(booster.save_config())["learner"]
    sizes = learner["learner_model_param"]
    return learner["objective"]["name"], int(sizes["num_class"]), int(sizes["num_target"])


def _lightgbm_head(estimator: Any, model: Any) -> Head | None:
    import lightgbm

    if isinstance(model, lightgbm.Booster):
        described = model.dump_model(num_iteration=1)
        objective = described.get("objective", "").partition(" ")[0]
        scores: Scores = "probabilities" if objective in _LIGHTGBM_CLASSIFIERS else "raw"
        return _plain_head(model.predict, scores, described["num_class"])
    if isinstance(model, lightgbm.LGBMClassifier) and callable(model.objective_):
        # Under the user's own objective it knows no link, and predict_proba gives margins.
        return Head(estimator.predict_proba, [str(label) for label in model.classes_], "raw")
    return None


def _catboost_head(estimator: Any, model: Any) -> Head | None:
    if not is_catboost_classifier(model):
        return None

    def probabilities(rows: Any) -> Any:
        if hasattr(model, "predict_proba"):
            return estimator.predict_proba(rows)
        return estimator.predict(rows, prediction_type="Probability")

    def predicted(rows: Any) -> Any:
        if hasattr(model, "predict_proba"):
            return estimator.predict(rows)
        return estimator.predict(rows, prediction_type="Class")

    classes = np.asarray(model.classes_).tolist()
    labels = [str(label) for label in classes] or None
    if catboost_loss(model) in ("MultiLogloss", "MultiCrossEntropy"):
        return Head(probabilities, labels, "probabilities")
    return Head(probabilities, labels or ["0", "1"], "probabilities", class_finder(predicted, classes or [0, 1]))


def _plain_head(predict: Callable[[Any], Any], scores: Scores, n_outputs: int) -> Head:
    """For a Booster, which has `predict` alone."""
    if n_outputs > 1 or scores == "raw":
        return Head(predict, None, scores)
    return Head(predict, ["0", "1"], scores, default_target=1)  # the class whose number `predict` returns
