"""Exact Shapley values of tree models: shap's interventional TreeSHAP (Lundberg et al., 2020)."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rle_cli.core import Array
from rle_cli.models.sources.estimators.booster_files import library_of
from rle_cli.settings import Scores

_FORESTS = ("DecisionTree", "ExtraTree", "RandomForest")
_BOOSTED = ("GradientBoosting", "HistGradientBoosting")

# The limits of shap's C code (cext/tree_shap.h). It numbers a tree's nodes in 16 bits, and past that it crashes.
_MOST_NODES = 2**15 - 1
# Its weights are binomial coefficients in 32 bits, which overflow if a path has more columns than this.
_MOST_COLUMNS_ON_A_PATH = 30

_MOST_COMPARED_ROWS = 200  # one small call, in which a misread split near a root is all but sure to show
_ROUNDING = 1e-5  # of the outputs' size; libraries keep their leaves in float32


def is_sum_of_trees(estimator: Any, scores: Scores) -> bool:
    """A boosted classifier's probability is not: its trees add up to log-odds, which is another question."""
    kind = type(estimator).__name__
    is_boosted = kind.startswith(_BOOSTED) or library_of(estimator) is not None
    return kind.startswith(_FORESTS) or (is_boosted and scores == "raw")


class TreeShap:
    """TreeSHAP where shap can hold the trees and reads them as the model does. Elsewhere the sampled values stand."""

    def __init__(self, estimator: Any, predict: Callable[[pd.DataFrame], Any]) -> None:
        self._estimator = estimator
        self._predict = predict
        self._is_beyond_shap = False  # kept only to spare reading a large forest again for each row

    def __call__(self, row: pd.DataFrame, background: pd.DataFrame) -> Array:
        """(outputs, columns) Shapley values of one row, with no outputs where there are none to trust."""
        try:
            with warnings.catch_warnings(action="ignore"):
                values = self._values(row, background)
        except Exception:  # shap raises many kinds for models and tables that it cannot read, categories above all
            values = None
        return np.empty((0, row.shape[1])) if values is None else values

    def _values(self, row: pd.DataFrame, background: pd.DataFrame) -> Array | None:
        import shap

        if self._is_beyond_shap:
            return None
        masker = shap.maskers.Independent(background.to_numpy(float), max_samples=len(background))
        explainer = shap.TreeExplainer(self._estimator, masker, feature_perturbation="interventional")
        self._is_beyond_shap = not _fits_shap(explainer.model, row.shape[1])
        if self._is_beyond_shap or not self._agrees_with_model(explainer.model, _mixtures(row, background)):
            return None
        values = explainer.shap_values(row.to_numpy(float), check_additivity=False)
        return np.reshape(values, (row.shape[1], -1)).T

    def _agrees_with_model(self, trees: Any, rows: pd.DataFrame) -> bool:
        """Whether shap's copy of the trees gives these rows the model's own outputs, up to a constant."""
        # TreeSHAP rounds the thresholds to float32, and the copy's `predict` would not.
        trees.thresholds = trees.thresholds.astype(np.float32).astype(trees.thresholds.dtype)
        by_shap = np.reshape(trees.predict(rows.to_numpy(float)), (len(rows), -1))
        by_model = np.reshape(self._predict(rows), (len(rows), -1))
        if by_shap.shape != by_model.shape:
            return False
        gaps = by_shap - by_model
        return bool(np.abs(gaps - gaps[0]).max() <= _ROUNDING * np.abs(by_model).max())


def _fits_shap(trees: Any, n_columns: int) -> bool:
    """`trees` is shap's TreeEnsemble. Its interventional algorithm reads a split on categories as one on a number."""
    _, n_nodes = trees.children_left.shape
    splits_on_categories = np.any(getattr(trees, "threshold_types", 0) == 1)
    columns_on_a_path = min(trees.max_depth, n_columns)
    return n_nodes <= _MOST_NODES and columns_on_a_path <= _MOST_COLUMNS_ON_A_PATH and not splits_on_categories


def _mixtures(row: pd.DataFrame, background: pd.DataFrame) -> pd.DataFrame:
    """Copies of the row with a random share of its cells from a background row: what TreeSHAP averages over."""
    rng = np.random.default_rng(0)
    pool = pd.concat([row, background], ignore_index=True)
    donors = rng.integers(1, len(pool), _MOST_COMPARED_ROWS)
    shares = np.linspace(0, 1, _MOST_COMPARED_ROWS)
    columns = {}
    for name, cells in pool.items():
        is_replaced = rng.random(_MOST_COMPARED_ROWS) < shares
        columns[name] = cells.array.take(np.where(is_replaced, donors, 0))
    return pd.DataFrame(columns)
