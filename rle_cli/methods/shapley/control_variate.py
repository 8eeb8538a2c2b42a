"""A control variate for permutations on a saturating classifier, which costs no model calls.

Many classifiers are nearly additive in log-odds. A logistic surrogate's gains along the sampled permutation, less
its mean gains over many permutations, then follow the part of the model's gains that is due to the order.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from rle_cli.core import Array
from rle_cli.estimators.proxy.logistic import clipped_probabilities
from rle_cli.methods.shapley.paths import Paths
from rle_cli.methods.shapley.stratified import mean_of_others
from rle_cli.methods.shapley.tuning import TUNING


def control_variate(paths: Paths, rng: np.random.Generator) -> Array:
    """(p, n) to subtract from the gains. Its expectation is zero, and so is each permutation's sum."""
    are_probabilities = paths.scores.min() >= 0 and paths.scores.max() <= 1
    if not are_probabilities:
        return np.zeros(paths.ranks.shape)
    log_odds = replace(paths, scores=logit(clipped_probabilities(paths.scores)))
    # A permutation's surrogate comes from its reference's other permutations, which keeps the estimate unbiased.
    slopes, has_others = mean_of_others(log_odds.mean_gains(), paths.references)
    levels = log_odds.scores[0, :, :1]

    total = np.zeros(slopes.shape)
    for _ in range(TUNING.control_permutations):
        total += _surrogate_gains(levels, slopes, rng.permuted(paths.ranks, axis=1))
    sampled = _surrogate_gains(levels, slopes, paths.ranks.argsort(axis=1))
    control = np.where(has_others, sampled - total / TUNING.control_permutations, 0.0)

    # The surrogate is trusted as far as it predicts the model's own deviations: by their regression slope.
    gains = paths.mean_gains()
    usual_gains, _ = mean_of_others(gains, paths.references)
    trust = np.sum(control * (gains - usual_gains)) / max(np.sum(control**2), 1e-300)
    return control * np.clip(trust, 0, 1)


def _surrogate_gains(levels: Array, slopes: Array, orders: Array) -> Array:
    """(p, n) each part's gain in σ(level + Σ slopes of the parts present), for (p, 1) levels and (p, n) slopes.

    The gains are the mean of both directions of the (p, n) `orders`, which list the parts as they are revealed.
    """
    revealed = np.zeros((len(slopes), slopes.shape[1] + 1))
    np.cumsum(np.take_along_axis(slopes, orders, axis=1), axis=1, out=revealed[:, 1:])
    forward = np.diff(expit(levels + revealed), axis=1)
    reverse = -np.diff(expit(levels + revealed[:, -1:] - revealed), axis=1)
    gains = np.empty_like(slopes)
    np.put_along_axis(gains, orders, (forward + reverse) / 2, axis=1)
    return gains
