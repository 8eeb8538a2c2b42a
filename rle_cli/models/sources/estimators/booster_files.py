"""The files that XGBoost, LightGBM and CatBoost write with `save_model`.

Each goes back into the kind of object that wrote it, whose own `predict` then decides the rounds and the link.
The libraries are the user's to install, so each is imported only when a model needs it.
"""

import json
import re
from pathlib import Path
from typing import Any

from rle_cli.errors import UsageError

# How each library's own file begins. Users give these files any suffix.
_OPENINGS = {
    "xgboost": rb'\{\s*"(learner|Config)"|\{L\0+.(learner|Config)',
    "lightgbm": rb"tree\r?\nversion",
    "catboost": rb'CBM1|\{\s*"(ctr_data|features_info)"',
}


def native_library(path: Path) -> str | None:
    """The library whose own file this is, if any."""
    with path.open("rb") as file:
        opening = file.read(100)
    for library, pattern in _OPENINGS.items():
        if re.match(pattern, opening):
            return library
    return None


def library_of(model: Any) -> str | None:
    """Which of the three libraries a model's class comes from, or descends from."""
    for ancestor in type(model).__mro__:
        package = ancestor.__module__.partition(".")[0]
        if package in _OPENINGS:
            return package
    return None


def read_native(path: Path) -> Any:
    """The estimator or booster in a library's own file."""
    readers = {"xgboost": _read_xgboost, "lightgbm": _read_lightgbm, "catboost": _read_catboost}
    return readers[str(native_library(path))](path)


def _read_lightgbm(path: Path) -> Any:
    import lightgbm

    return lightgbm.Booster(model_str=path.read_text(encoding="utf-8"))


def _read_catboost(path: Path) -> Any:
    import catboost

    with path.open("rb") as file:
        file_format = "cbm" if file.read(4) == b"CBM1" else "json"
    model = catboost.CatBoost().load_model(str(path), file_format)
    kind = catboost.CatBoostClassifier if is_catboost_classifier(model) else catboost.CatBoostRegressor
    return kind().load_model(str(path), file_format)  # a ranker predicts as a regressor does


def is_catboost_classifier(model: Any) -> bool:
    """One that was fitted to probabilities may have no classes."""
    return len(model.classes_) > 0 or "CrossEntropy" in catboost_loss(model)


def catboost_loss(model: Any) -> str:
    """The loss function's name, without its parameters. A sum of models may have none."""
    parameters = json.loads(dict(model.get_metadata()).get("params", "{}"))
    return parameters.get("loss_function", {}).get("type", "")


def _read_xgboost(path: Path) -> Any:
    import xgboost

    booster = xgboost.Booster(model_file=bytearray(path.read_bytes()))
    saved_by = booster.attr("scikit_learn")
    if saved_by is None:
        _refuse_undecided_rounds(booster, path)
        return booster
    # A ranker predicts as a regressor does. Its type is spelled by version, and loading would check that.
    is_classifier = json.loads(saved_by).get("_estimator_type") == "classifier"
    booster.set_attr(scikit_learn=None)
    estimator = (xgboost.XGBClassifier if is_classifier else xgboost.XGBRegressor)(enable_categorical=True)
    estimator.load_model(booster.save_raw())
    return estimator


def _refuse_undecided_rounds(booster: Any, path: Path) -> None:
    """After early stopping, an estimator predicts with the rounds up to the best, and a Booster with all of them.

    `xgboost.train` and an estimator's `get_booster()` write the same file, so it does not say which is meant.
    """
    best_iteration = booster.attr("best_iteration")
    is_linear = json.loads(booster.save_config())["learner"]["gradient_booster"]["name"] == "gblinear"
    if best_iteration is None or is_linear:
        return
    best_rounds = int(best_iteration) + 1
    all_rounds = booster.num_boosted_rounds()
    if best_rounds < all_rounds:
        raise UsageError(
            f"--model {path} was stopped early, and does not say which rounds you predict with: XGBoost's estimators "
            f"use the first {best_rounds}, and Booster.predict all {all_rounds}. Save the one that you use, with "
            f"booster[:{best_rounds}].save_model(FILE) or booster[:{all_rounds}].save_model(FILE)"
        )
