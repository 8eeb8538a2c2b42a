"""Exact Shapley values of tree models: shap's interventional TreeSHAP (Lundberg et al., 2020)."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from rle_cli.core import Array
from rle_cli.models.sources.estimators import boosters
from rle_cli.settings import Scores

_FORESTS = ("DecisionTree", "ExtraTree", "RandomForest")
_BOOSTED = ("GradientBoosting", "HistGradientBoosting")


def is_sum_of_trees(estimator: Any, scores: Scores) -> bool:
    """A boosted classifier's probability is not: its trees add up to log-odds, which is another question."""
    kind = type(estimator).__name__
    is_boosted = kind.startswith(_BOOSTED) or boosters.library_of(estimator) is not None
    return kind.startswith(_FORESTS) or (is_boosted and scores == "raw")


def tree_values(estimator: Any, row: pd.DataFrame, background: pd.DataFrame) -> Array:
    """(outputs, columns), with no outputs where shap cannot read the model or the table."""
    import shap

    try:
        with warnings.catch_warnings(action="ignore"):
            masker = shap.maskers.Independent(background.to_numpy(float), max_samples=len(background))
            explainer = shap.TreeExplainer(estimator, masker, feature_perturbation="interventional")
            values = explainer.shap_values(row.to_numpy(float), check_additivity=False)
    except Exception:  # of many kinds, for categories above all; the sampled values then stand
        return np.empty((0, row.shape[1]))
    return np.reshape(values, (row.shape[1], -1)).T
