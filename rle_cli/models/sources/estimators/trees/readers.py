"""Reading the trees of scikit-learn, XGBoost, LightGBM and CatBoost.

Intercepts and link functions are not read: `links.py` finds them from the model's own outputs.
"""

import json
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import ensemble, tree

from rle_cli.core import Array
from rle_cli.core.trees import LEAF
from rle_cli.models.sources.estimators.booster_files import library_of
from rle_cli.models.sources.estimators.trees.ensemble import Ensemble, Tree, in_margin

_LIGHTGBM_ZERO = 1e-35  # its kZeroThreshold


class UnreadableTrees(Exception):
    """The model has something that a sum of constant leaves, split by one feature at a time, cannot hold."""


def reader_for(model: Any) -> Callable[[Any], Ensemble] | None:
    """The function that reads a Pipeline's last step, if that is a model of trees."""
    library = library_of(model)
    if library:
        return {"xgboost": _read_xgboost, "lightgbm": _read_lightgbm, "catboost": _read_catboost}[library]
    forests = (
        tree.BaseDecisionTree,
        ensemble.RandomForestClassifier,
        ensemble.RandomForestRegressor,
        ensemble.ExtraTreesClassifier,
        ensemble.ExtraTreesRegressor,
    )
    if isinstance(model, forests):
        return _read_forest
    if isinstance(model, ensemble.GradientBoostingClassifier | ensemble.GradientBoostingRegressor):
        return _read_gradient_boosting
    if isinstance(model, ensemble.HistGradientBoostingClassifier | ensemble.HistGradientBoostingRegressor):
        return _read_histogram_boosting
    return None


def _as_numbers(rows: Any, dtype: type) -> Array:
    """A frame, an array or a sparse matrix -> (m, features) floats, rounded to `dtype` as the library rounds them."""
    if sparse.issparse(rows):
        rows = rows.toarray()
    if isinstance(rows, pd.DataFrame):
        rows = rows.to_numpy(dtype=float, na_value=np.nan)
    return np.asarray(rows, dtype=dtype).astype(float)


def _with_codes(rows: Any, categories: Sequence[Sequence[Any]] | None = None) -> Any:
    """A frame with each categorical column as its codes, among its own categories or those given for each in turn."""
    if not isinstance(rows, pd.DataFrame):
        return rows
    positions = [position for position, dtype in enumerate(rows.dtypes) if isinstance(dtype, pd.CategoricalDtype)]
    if positions:
        rows = rows.copy()
    for number, position in enumerate(positions):
        column = rows.iloc[:, position]
        if categories:
            column = column.cat.set_categories(categories[number])
        rows.isetitem(position, column.cat.codes.replace(-1, np.nan))
    return rows


# scikit-learn


def _sklearn_tree(nodes: Any, values: Array) -> Tree:
    """`nodes` is an estimator's `tree_`."""
    return Tree(
        nodes.children_left, nodes.children_right, nodes.feature, nodes.threshold, nodes.missing_go_to_left, values
    )


def _read_forest(model: Any) -> Ensemble:
    members = [member.tree_ for member in getattr(model, "estimators_", [model])]
    # A classifier's leaves hold the classes' shares, and a regressor's its outputs.
    trees = [_sklearn_tree(nodes, nodes.value.reshape(nodes.node_count, -1) / len(members)) for nodes in members]
    return Ensemble(trees, lambda rows: _as_numbers(rows, np.float32), is_boosted=False)


def _read_gradient_boosting(model: Any) -> Ensemble:
    rate = model.learning_rate
    if model.loss == "exponential":  # whose sums are half the log-odds
        rate *= 2
    trees = [
        _sklearn_tree(member.tree_, in_margin(rate * member.tree_.value.ravel(), margin, len(stage)))
        for stage in model.estimators_
        for margin, member in enumerate(stage)
    ]
    return Ensemble(trees, lambda rows: _as_numbers(rows, np.float32))


def _read_histogram_boosting(model: Any) -> Ensemble:
    trees = [
        _histogram_tree(predictor, margin, len(stage))
        for stage in model._predictors
        for margin, predictor in enumerate(stage)
    ]
    return Ensemble(trees, lambda rows: _as_numbers(model._preprocess_X(rows, reset=False), np.float64))


def _histogram_tree(predictor: Any, margin: int, n_margins: int) -> Tree:
    nodes = predictor.nodes
    left_codes = {}
    for node in np.flatnonzero(nodes["is_categorical"]).tolist():
        bitset = predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]]
        left_codes[node] = np.flatnonzero(np.unpackbits(bitset.view(np.uint8), bitorder="little")).tolist()
    return Tree(
        left=np.where(nodes["is_leaf"], LEAF, nodes["left"].astype(int)),
        right=nodes["right"].astype(int),
        feature=nodes["feature_idx"],
        threshold=nodes["num_threshold"],
        missing_goes_left=nodes["missing_go_to_left"],
        values=in_margin(nodes["value"], margin, n_margins),
        left_codes=left_codes,
    )


# XGBoost


def _read_xgboost(model: Any) -> Ensemble:
    is_estimator = hasattr(model, "get_booster")
    booster = model.get_booster() if is_estimator else model
    best_iteration = booster.attr("best_iteration")
    if is_estimator and best_iteration is not None:  # a Booster predicts with all its rounds
        booster = booster[: int(best_iteration) + 1]
    described = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    stored = described.get("gbtree", described)["model"]  # dart wraps the plain form
    if "trees" not in stored:
        raise UnreadableTrees("it is linear")
    margins = stored["tree_info"]
    weights = described.get("weight_drop", np.ones(len(margins)))
    trees = [
        _xgboost_tree(nodes, weight, margin, max(margins) + 1)
        for nodes, weight, margin in zip(stored["trees"], weights, margins, strict=True)
    ]
    missing = getattr(model, "missing", np.nan)

    def encode(rows: Any) -> Array:
        if sparse.issparse(rows):  # a cell that is not stored is missing, not 0
            cells = rows.tocoo()
            rows = np.full(cells.shape, np.nan)
            rows[cells.row, cells.col] = cells.data
        numbers = _as_numbers(_with_codes(rows), np.float32)
        return np.where(numbers == np.float32(missing), np.nan, numbers)

    return Ensemble(trees, encode)


def _xgboost_tree(nodes: dict[str, Any], weight: float, margin: int, n_margins: int) -> Tree:
    if int(nodes["tree_param"]["size_leaf_vector"]) > 1:
        raise UnreadableTrees("its leaves are vectors")
    left = np.array(nodes["left_children"])
    right = np.array(nodes["right_children"])
    missing_goes_left = np.array(nodes["default_left"], dtype=bool)
    conditions = np.array(nodes["split_conditions"], dtype=np.float32)  # a split's threshold, or a leaf's value
    left_codes = {}
    segments = zip(nodes["categories_nodes"], nodes["categories_segments"], nodes["categories_sizes"], strict=True)
    for node, start, size in segments:
        # XGBoost sends a node's codes to the right, so its children change sides.
        left_codes[node] = nodes["categories"][start : start + size]
        left[node], right[node] = right[node], left[node]
        missing_goes_left[node] = not missing_goes_left[node]
    thresholds = np.nextafter(conditions, -np.inf)  # it goes left below the threshold, not at it
    values = in_margin(weight * conditions.astype(float), margin, n_margins)
    return Tree(left, right, np.array(nodes["split_indices"]), thresholds, missing_goes_left, values, left_codes)


# LightGBM


def _read_lightgbm(model: Any) -> Ensemble:
    booster = getattr(model, "booster_", model)
    described = booster.dump_model()  # up to the best round, as it predicts
    n_margins = described["num_tree_per_iteration"]
    node_lists = [_flattened(info["tree_structure"], "left_child", "right_child") for info in described["tree_info"]]
    all_nodes = [node for nodes in node_lists for node in nodes]
    if any("leaf_coeff" in node for node in all_nodes):
        raise UnreadableTrees("its leaves are linear")
    # The objective is written as "binary sigmoid:1", where the number multiplies the sums.
    scale = float(described.get("objective", "").partition("sigmoid:")[2].partition(" ")[0] or 1)
    if described["average_output"]:
        scale *= n_margins / len(node_lists)
    trees = [_lightgbm_tree(nodes, scale, number % n_margins, n_margins) for number, nodes in enumerate(node_lists)]
    zero_is_missing = np.zeros(booster.num_feature(), dtype=bool)
    zero_is_missing[[node["split_feature"] for node in all_nodes if node.get("missing_type") == "Zero"]] = True

    def encode(rows: Any) -> Array:
        numbers = _as_numbers(_with_codes(rows, booster.pandas_categorical), np.float64)
        return np.where(zero_is_missing & (np.abs(numbers) <= _LIGHTGBM_ZERO), np.nan, numbers)

    return Ensemble(trees, encode)


def _flattened(root: dict[str, Any], left_key: str, right_key: str) -> list[dict[str, Any]]:
    """Nested nodes as a list, in which each one's `children` are its children's positions."""
    nodes = [root]
    for node in nodes:  # which grows meanwhile
        node["children"] = (LEAF, LEAF)
        if left_key in node:
            node["children"] = (len(nodes), len(nodes) + 1)
            nodes += [node[left_key], node[right_key]]
    return nodes


def _lightgbm_tree(nodes: list[dict[str, Any]], scale: float, margin: int, n_margins: int) -> Tree:
    thresholds = np.zeros(len(nodes))
    missing_goes_left = np.zeros(len(nodes), dtype=bool)
    left_codes = {}
    for position, node in enumerate(nodes):
        if node.get("decision_type") == "==":
            left_codes[position] = [int(code) for code in str(node["threshold"]).split("||")]
        elif "threshold" in node:
            thresholds[position] = node["threshold"]
            if node["missing_type"] == "None":  # it saw no gap in training, and reads one as 0
                missing_goes_left[position] = node["threshold"] >= 0
            else:
                missing_goes_left[position] = node["default_left"]
    left, right = np.array([node["children"] for node in nodes]).T
    features = np.array([node.get("split_feature", 0) for node in nodes])
    values = in_margin(scale * np.array([node.get("leaf_value", 0.0) for node in nodes]), margin, n_margins)
    return Tree(left, right, features, thresholds, missing_goes_left, values, left_codes)


# CatBoost


def _read_catboost(model: Any) -> Ensemble:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        model.save_model(str(path), format="json")
        described = json.loads(path.read_bytes())
    if any(len(ctr["elements"]) > 1 for ctr in described["features_info"].get("ctrs", ())):
        raise UnreadableTrees("it splits on combinations of categories")
    scale = described["scale_and_bias"][0]
    if "oblivious_trees" in described:
        return _read_symmetric_trees(model, described["oblivious_trees"], scale)
    columns = described["features_info"]["float_features"]
    trees = [_catboost_tree(_flattened(root, "left", "right"), columns, scale) for root in described["trees"]]
    return Ensemble(trees, lambda rows: _as_numbers(rows, np.float32))


def _read_symmetric_trees(model: Any, described: list[dict[str, Any]], scale: float) -> Ensemble:
    """A level has one split, and bit d of a leaf's index is the outcome of split d.

    So the library itself can say which way a row goes, on categories too, and the features are those outcomes.
    """
    places: dict[int, tuple[int, int]] = {}  # by each distinct split: the first tree that has it, and its bit there
    for number, levels in enumerate(described):
        for bit, split in enumerate(levels["splits"] or ()):
            places.setdefault(split["split_index"], (number, bit))
    feature_of = {split: feature for feature, split in enumerate(places)}
    trees = [
        _symmetric_tree([feature_of[split["split_index"]] for split in levels["splits"] or ()], levels, scale)
        for levels in described
    ]
    numbers, bits = np.array(list(places.values())).T

    def encode(rows: Any) -> Array:
        leaves = model.calc_leaf_indexes(rows, thread_count=1).astype(int)
        return (leaves[:, numbers] >> bits & 1).astype(float)

    return Ensemble(trees, encode)


def _symmetric_tree(features: list[int], levels: dict[str, Any], scale: float) -> Tree:
    """As a binary heap with the last split at the root, which puts the leaves in the library's order."""
    n_leaves = 2 ** len(features)
    leaf_values = scale * np.reshape(levels["leaf_values"], (n_leaves, -1))
    splits = np.arange(n_leaves - 1)
    no_children = np.full(n_leaves, LEAF)
    by_split = np.repeat(features[::-1], 2 ** np.arange(len(features)))
    return Tree(
        left=np.concatenate([2 * splits + 1, no_children]),
        right=np.concatenate([2 * splits + 2, no_children]),
        feature=np.concatenate([by_split, np.zeros(n_leaves)]),
        threshold=np.full(2 * n_leaves - 1, 0.5),
        missing_goes_left=np.zeros(2 * n_leaves - 1),
        values=np.vstack([np.zeros_like(leaf_values[1:]), leaf_values]),
    )


def _catboost_tree(nodes: list[dict[str, Any]], columns: list[dict[str, Any]], scale: float) -> Tree:
    """One that was grown depthwise or by loss. `columns` describe the features that are numbers."""
    features = np.zeros(len(nodes), dtype=int)
    thresholds = np.zeros(len(nodes), dtype=np.float32)
    missing_goes_left = np.zeros(len(nodes), dtype=bool)
    values = np.zeros((len(nodes), np.size(nodes[-1]["value"])))
    for position, node in enumerate(nodes):
        if "split" not in node:
            values[position] = node["value"]
        elif node["split"]["split_type"] == "FloatFeature":
            column = columns[node["split"]["float_feature_index"]]
            features[position] = column["flat_feature_index"]
            thresholds[position] = node["split"]["border"]
            missing_goes_left[position] = column["nan_value_treatment"] != "AsTrue"
        else:
            raise UnreadableTrees("its trees are not symmetric, and split on categories")
    left, right = np.array([node["children"] for node in nodes]).T
    return Tree(left, right, features, thresholds, missing_goes_left, scale * values)
