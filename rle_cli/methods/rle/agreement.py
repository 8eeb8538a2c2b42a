"""How alike independent estimates are."""

from itertools import combinations

import numpy as np

from rle_cli.core import Array, Estimate
from rle_cli.stats import correlation, upper_triangle


def agreement(runs: list[Estimate]) -> dict[str, float | None] | None:
    """The mean correlation between runs, of their attributions and of their pairs."""
    if len(runs) < 2:
        return None
    pairs = [upper_triangle(run.interactions[0].matrices(len(run.attributions))[0]) for run in runs]
    return {
        "attributions": _mean_correlation([run.attributions for run in runs]),
        "relations": _mean_correlation(pairs),
    }


def _mean_correlation(vectors: list[Array]) -> float | None:
    defined = [r for a, b in combinations(vectors, 2) if (r := correlation(a, b)) is not None]
    return float(np.mean(defined)) if defined else None
