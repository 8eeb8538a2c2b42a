"""Pulling pairs toward zero by as much as pairs of their group are noise, unless they stand out (empirical Bayes).

For a pair with the estimate b and the variance v,

    factor = k + (1 − k) · exp(min(b²/v − t², 0) / 2),    k = τ² / (τ² + v).

k is the usual shrinkage under a normal prior of variance τ². t is the threshold of the test for showing a pair, so
a pair that passes keeps its whole value. The error shrinks by the same factor, so value / error is still that test.
"""

import numpy as np

from rle_cli.core import Array
from rle_cli.methods.rle.grid.tuning import TUNING
from rle_cli.stats import noise_threshold


def shrink_pairs(effects: Array, stderr: Array, neighbours: Array) -> tuple[Array, Array, Array]:
    """The (n, n) shrunk effects, their errors and the factors, from (n, n) effects and errors.

    The picture's own (n, n) `neighbours` have one prior, and all other pairs another. A pair that was never seen,
    which has an infinite error, gets 0 with its prior's standard deviation.
    """
    n = len(effects)
    is_pair = ~np.eye(n, dtype=bool)
    seen = np.isfinite(stderr) & is_pair
    variances = np.where(seen, stderr, 1) ** 2
    factors = np.zeros((n, n))
    unseen_stderr = np.zeros((n, n))
    for group in (neighbours, is_pair & ~neighbours):
        members = group & seen
        prior_variance = _prior_variance(effects[members], variances[members])
        factors[members] = prior_variance / (prior_variance + variances[members])
        unseen_stderr[group & ~seen] = np.sqrt(prior_variance)

    threshold = noise_threshold(n * (n - 1) // 2)
    standing_out = np.exp(np.minimum(effects**2 / variances - threshold**2, 0) / 2)
    factors += np.where(seen, (1 - factors) * standing_out, 0)
    return factors * effects, factors * np.sqrt(variances) + unseen_stderr, factors


def _prior_variance(effects: Array, variances: Array) -> float:
    """τ², by the method of moments: the mean of b² − v over (k,) pairs, with the surest weighted most."""
    if len(effects) == 0:
        return TUNING.least_prior_variance
    typical = np.median(variances)
    weights = 1 / (variances + typical) ** 2
    excess = weights @ (effects**2 - variances) / max(weights.sum(), 1e-300)
    return max(excess, TUNING.least_prior_variance * typical)
