"""XGBoost, LightGBM and CatBoost: their own files, their columns and their outputs.

The libraries are the user's to install, so each is imported only when a model needs it.
"""

import json
import re
from pathlib import Path
from typing import Any

from rle_cli.core import Column, Schema, Unplaced
from rle_cli.models.sources.estimators.head import Head
from rle_cli.settings import Scores

# How each library's own file begins. Users give these files any suffix.
_OPENINGS = {
    "xgboost": rb'\{\s*"(learner|Config)"|\{L\0+.(learner|Config)',
    "lightgbm": rb"tree\r?\nversion",
    "catboost": rb'CBM1|\{\s*"(ctr_data|features_info)"',
}
_XGBOOST_SCORES: dict[str, Scores] = {
    "binary:logistic": "probabilities",
    "binary:hinge": "probabilities",
    "binary:logitraw": "logits",
    "multi:softprob": "probabilities",
    "multi:softmax": "logits",
}
_LIGHTGBM_CLASSIFIERS = ("binary", "cross_entropy", "multiclass", "multiclassova")


def native_library(path: Path) -> str | None:
    with path.open("rb") as file:
        opening = file.read(100)
    return next((library for library, pattern in _OPENINGS.items() if re.match(pattern, opening)), None)


def library_of(model: Any) -> str | None:
    """Which of the three a model's class comes from, or descends from."""
    packages = (kind.__module__.partition(".")[0] for kind in type(model).__mro__)
    return next((package for package in packages if package in _OPENINGS), None)


def read_native(path: Path) -> Any:
    library, data = native_library(path), path.read_bytes()
    if library == "lightgbm":
        import lightgbm

        return lightgbm.Booster(model_str=data.decode().replace("\r\n", "\n"))
    if library == "catboost":
        import catboost

        layout = "cbm" if data.startswith(b"CBM1") else "json"
        model = catboost.CatBoost().load_model(str(path), layout)
        return catboost.CatBoostClassifier().load_model(str(path), layout) if len(model.classes_) else model
    import xgboost

    booster = xgboost.Booster(model_file=bytearray(data))
    # An estimator stops at its best round and a booster does not, so the file goes back into what wrote it.
    kind = json.loads(booster.attr("scikit_learn") or "{}").get("_estimator_type")
    if kind not in ("classifier", "regressor"):
        return booster
    estimator = (xgboost.XGBClassifier if kind == "classifier" else xgboost.XGBRegressor)(enable_categorical=True)
    estimator.load_model(bytearray(data))
    return estimator


def head_of(model: Any) -> Head | None:
    """For the libraries' own classes. Their scikit-learn estimators need nothing special."""
    library, kind = library_of(model), type(model).__name__
    if (library, kind) == ("catboost", "CatBoost"):
        if len(model.classes_):
            labels = list(map(str, model.classes_))
            return Head(lambda rows: model.predict(rows, "Probability"), labels, "probabilities")
        # As CatBoostRegressor does, which a file cannot be told from.
        is_rate = model.get_all_params().get("loss_function", "").startswith(("Poisson", "Tweedie"))
        return Head(lambda rows: model.predict(rows, "Exponent" if is_rate else "RawFormulaVal"), None, "raw")
    if (library, kind) == ("lightgbm", "Booster"):
        described = model.dump_model(1)
        is_classifier = described.get("objective", "").partition(" ")[0] in _LIGHTGBM_CLASSIFIERS
        return _booster_head(model.predict, "probabilities" if is_classifier else "raw", described["num_class"])
    if (library, kind) == ("xgboost", "Booster"):
        import xgboost

        learner = json.loads(model.save_config())["learner"]
        objective, sizes = learner["objective"]["name"], learner["learner_model_param"]

        def predict(rows: Any) -> Any:
            matrix = xgboost.DMatrix(rows, feature_names=model.feature_names, enable_categorical=True)
            return model.predict(matrix, output_margin=objective == "multi:softmax")

        outputs = max(int(sizes["num_class"]), int(sizes["num_target"]))
        return _booster_head(predict, _XGBOOST_SCORES.get(objective, "raw"), outputs)
    return None


def _booster_head(predict: Any, scores: Scores, outputs: int) -> Head:
    if outputs > 1 or scores == "raw":
        return Head(predict, None, scores)
    return Head(predict, ["0", "1"], scores, default_target=1)  # the class whose number `predict` returns


def schema_of(model: Any) -> Schema:
    return {"xgboost": _xgboost_schema, "lightgbm": _lightgbm_schema}.get(library_of(model) or "", _catboost_schema)(
        model
    )


def _schema(names: list[str], unnamed: str, columns: dict[int, Column], unplaced: tuple[Unplaced, ...] = ()) -> Schema:
    """`unnamed` is the prefix of the names that a library gives an array's columns."""
    is_named = names != [f"{unnamed}{position}" for position in range(len(names))]
    numbers = dict.fromkeys(range(len(names)), Column("number"))
    return Schema(tuple(names) if is_named else None, len(names), numbers | columns, unplaced)


def _xgboost_schema(model: Any) -> Schema:
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    categorical = [position for position, kind in enumerate(booster.feature_types or ()) if kind == "c"]
    # Models from before XGBoost 3.1 keep no categories.
    kept = booster.get_categories(export_to_arrow=True) if categorical and hasattr(booster, "get_categories") else None
    stored = (
        [values and tuple(values.to_pylist()) for _, values in kept.to_arrow()] if kept and not kept.empty() else []
    )
    columns = {position: Column("category", stored[position] if stored else None, True) for position in categorical}
    return _schema(booster.feature_names or list(map(str, range(booster.num_features()))), "", columns)


def _lightgbm_schema(model: Any) -> Schema:
    booster = getattr(model, "booster_", model)
    names, seen = booster.feature_name(), booster.dump_model(1)["feature_infos"]

    def candidates(count: int) -> dict[int, bool]:
        # An ordered category is stored as a number, so any column whose range fits its codes may be one.
        ranges = {
            position: seen.get(name, {"values": [], "min_value": 0, "max_value": 0})
            for position, name in enumerate(names)
        }
        return {
            position: bool(own["values"])
            for position, own in ranges.items()
            if own["values"] or (own["min_value"] in range(count) and own["max_value"] in range(count))
        }

    lists = booster.pandas_categorical or ()
    return _schema(names, "Column_", {}, tuple(Unplaced(tuple(own), candidates(len(own))) for own in lists))


def _catboost_schema(model: Any) -> Schema:
    # It keeps only hashes of its categories' spellings, so each goes to it as written.
    columns = dict.fromkeys(model.get_cat_feature_indices(), Column("category"))
    return _schema(model.feature_names_, "", columns | dict.fromkeys(model.get_text_feature_indices(), Column("text")))
