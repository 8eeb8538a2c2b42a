"""How alike the estimates of independent runs are."""

from itertools import combinations

import numpy as np

from rle_cli.core import Array, Estimate
from rle_cli.stats import correlation, upper_triangle


def agreement(runs: list[Estimate]) -> dict[str, float | None] | None:
    """The mean correlation between two runs, of their attributions and of their first family of pairs."""
    if len(runs) < 2:
        return None
    return {
        "attributions": _mean_correlation([run.attributions for run in runs]),
        "relations": _mean_correlation([_pairs(run) for run in runs]),
    }


def _pairs(estimate: Estimate) -> Array:
    matrix, _, _ = estimate.interactions[0].matrices(len(estimate.attributions))
    return upper_triangle(matrix)


def _mean_correlation(vectors: list[Array]) -> float | None:
    correlations = [correlation(first, second) for first, second in combinations(vectors, 2)]
    defined = [value for value in correlations if value is not None]
    return float(np.mean(defined)) if defined else None
