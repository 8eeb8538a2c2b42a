"""A control variate for walks on a saturating classifier, which costs no model calls.

Many classifiers are nearly additive in log-odds. A logistic surrogate's gains along the sampled
order, less its mean gains over many orders, follow the variance that is due to the order.
"""

import numpy as np
from scipy.special import expit, logit

from rle_cli.core import Array

_FREE_ORDERS = 24
_NEAREST_TO_CERTAIN = 1e-12


def walk_gains(paths: Array, ranks: Array) -> tuple[Array, Array]:
    """What each part added in the order and in its reverse, from (2, walks, n + 1) scores."""
    steps = np.diff(paths, axis=2)
    reverse = ranks.shape[1] - 1 - ranks
    return np.take_along_axis(steps[0], ranks, axis=1), np.take_along_axis(steps[1], reverse, axis=1)


def control_variate(paths: Array, ranks: Array, used: Array, rng: np.random.Generator) -> Array:
    """(walks, n) to subtract from the gains. Its mean is zero, and so is each walk's sum."""
    if paths.min() < 0 or paths.max() > 1:
        return np.zeros(ranks.shape)
    log_odds = logit(paths.clip(_NEAREST_TO_CERTAIN, 1 - _NEAREST_TO_CERTAIN))
    # A walk's surrogate comes from its reference's other walks, which keeps the estimate unbiased.
    effects, has_others = mean_of_others(np.mean(walk_gains(log_odds, ranks), axis=0), used)
    start = log_odds[0, :, :1]
    usual = sum(_surrogate_gains(effects, start, rng.permuted(ranks, axis=1)) for _ in range(_FREE_ORDERS))
    control = has_others * (_surrogate_gains(effects, start, ranks.argsort(axis=1)) - usual / _FREE_ORDERS)
    # The surrogate is trusted as far as it foretells the model's own deviations.
    gains = np.mean(walk_gains(paths, ranks), axis=0)
    deviations = gains - mean_of_others(gains, used)[0]
    return control * np.clip(np.sum(control * deviations) / max(np.sum(control**2), 1e-300), 0, 1)


def mean_of_others(values: Array, used: Array) -> tuple[Array, Array]:
    """For each walk, the mean over its reference's other walks, and whether there are any."""
    sums = np.zeros((used.max() + 1, values.shape[1]))
    np.add.at(sums, used, values)
    others = np.bincount(used)[used, None] - 1
    return (sums[used] - values) / np.maximum(others, 1), others > 0


def _surrogate_gains(effects: Array, start: Array, order: Array) -> Array:
    added = np.take_along_axis(effects, order, axis=1)
    before = np.cumsum(added, axis=1) - added
    after = added.sum(axis=1, keepdims=True) - before - added
    in_order = sum(expit(start + others + added) - expit(start + others) for others in (before, after)) / 2
    gains = np.empty_like(effects)
    np.put_along_axis(gains, order, in_order, axis=1)
    return gains
