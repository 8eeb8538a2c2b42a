"""What XGBoost, LightGBM and CatBoost record of their columns."""

from typing import Any

from rle_cli.core import Column, Schema, Unplaced
from rle_cli.models.sources.estimators.booster_files import library_of


def booster_schema(model: Any) -> Schema:
    """For an estimator or a booster of one of the three libraries."""
    readers = {"xgboost": _xgboost_schema, "lightgbm": _lightgbm_schema, "catboost": _catboost_schema}
    return readers[str(library_of(model))](model)


def _schema(
    names: list[str], columns: dict[int, Column], unplaced: tuple[Unplaced, ...] = (), default_prefix: str = ""
) -> Schema:
    """Columns that are not in `columns` hold numbers. A library names an array's columns by `default_prefix`."""
    positions = range(len(names))
    is_named = names != [f"{default_prefix}{position}" for position in positions]
    numbers = dict.fromkeys(positions, Column("number"))
    return Schema(tuple(names) if is_named else None, len(names), numbers | columns, unplaced)


def _xgboost_schema(model: Any) -> Schema:
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    categorical = [position for position, kind in enumerate(booster.feature_types or ()) if kind == "c"]
    categories = _xgboost_categories(booster) if categorical else {}
    columns = {
        position: Column("category", categories.get(position), categorical_dtype=True) for position in categorical
    }
    names = booster.feature_names or [str(position) for position in range(booster.num_features())]
    return _schema(names, columns)


def _xgboost_categories(booster: Any) -> dict[int, tuple[Any, ...]]:
    """By column. Models from before XGBoost 3.1 keep none."""
    if not hasattr(booster, "get_categories"):
        return {}
    stored = booster.get_categories(export_to_arrow=True)
    if stored.empty():
        return {}
    return {position: tuple(values.to_pylist()) for position, (_, values) in enumerate(stored.to_arrow()) if values}


def _lightgbm_schema(model: Any) -> Schema:
    booster = getattr(model, "booster_", model)
    names = booster.feature_name()
    described = booster.dump_model(num_iteration=1)["feature_infos"]
    unplaced = tuple(
        Unplaced(tuple(categories), _lightgbm_candidates(names, described, len(categories)))
        for categories in booster.pandas_categorical or ()
    )
    return _schema(names, {}, unplaced, default_prefix="Column_")


def _lightgbm_candidates(names: list[str], described: dict[str, Any], n_categories: int) -> dict[int, bool]:
    """An ordered category is stored as a number, so any column whose range fits its codes may be one."""
    never_used = {"values": [], "min_value": 0, "max_value": 0}
    codes = range(n_categories)
    candidates = {}
    for position, name in enumerate(names):
        column = described.get(name, never_used)
        is_categorical = bool(column["values"])
        if is_categorical or (column["min_value"] in codes and column["max_value"] in codes):
            candidates[position] = is_categorical
    return candidates


def _catboost_schema(model: Any) -> Schema:
    # It keeps only hashes of its categories' spellings, so each goes to it as written.
    categories = dict.fromkeys(model.get_cat_feature_indices(), Column("category"))
    texts = dict.fromkeys(model.get_text_feature_indices(), Column("text"))
    return _schema(model.feature_names_, categories | texts)
