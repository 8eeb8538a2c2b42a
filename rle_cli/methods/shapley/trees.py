"""Exact Shapley values for a sum of trees, by interventional TreeSHAP (Lundberg et al., 2020)."""

from dataclasses import replace

import numpy as np

from rle_cli.core import Array, Estimate
from rle_cli.methods.shapley.efficiency import adding_up_to
from rle_cli.methods.shapley.tuning import TUNING


def with_tree_values(estimate: Estimate, tree_values: Array) -> Estimate:
    """The estimate with the nearest row of (outputs, n) exact values, if that row is of the game that was sampled.

    It has to have the same sum, and lie within the errors. A link function after the trees, or a split that the library
    misreads, fails that. The pairs stay sampled.
    """
    if len(tree_values) == 0:
        return estimate
    sampled = estimate.attributions
    stderr = np.asarray(estimate.stderr)
    nearest = min(tree_values, key=lambda values: float(np.linalg.norm(values - sampled)))
    rounding = TUNING.tree_rounding * (abs(estimate.baseline or 0) + np.abs(sampled).sum())
    is_near = np.linalg.norm(nearest - sampled) <= TUNING.tree_errors * np.linalg.norm(stderr) + rounding
    has_same_sum = abs(nearest.sum() - sampled.sum()) <= rounding
    if not (is_near and has_same_sum):
        return estimate
    exact = replace(estimate, attributions=nearest, stderr=np.zeros_like(stderr), algorithm="trees")
    return adding_up_to(sampled.sum(), exact)
