"""The linear datamodeling score (Park et al., 2023), as ContextCite (Cohen-Wang et al., 2024) applies it to parts."""

import numpy as np

from rle_cli.core import Array
from rle_cli.stats import correlation

_SETS = 150


def fresh_sets(n: int, seed: int) -> Array:
    """(150, n) which parts are kept when a quarter of them are deleted. No method draws from this stream."""
    return np.random.default_rng([seed, 0, 0, 1]).random((_SETS, n)).argsort(axis=1) >= max(round(n / 4), 1)


def lds(kept: Array, scores: Array, attributions: Array) -> float | None:
    """The rank correlation of the scores with the sums of the kept parts' attributions."""
    from scipy.stats import rankdata

    return correlation(rankdata(kept @ attributions), rankdata(scores))
