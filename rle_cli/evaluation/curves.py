"""IROF (Rieger and Hansen, 2020), its mirror insertion, and the top-k drops."""

from collections.abc import Callable

import numpy as np

from rle_cli.core import Array, layouts_of, untouched_layout
from rle_cli.evaluation.tuning import TUNING

ScoreTarget = Callable[[Array], Array]  # (m, n) layouts -> one target's (m,) scores


def removal_curve(score: ScoreTarget, attributions: Array) -> Array:
    """(n + 1,) the share of the prediction that is left as parts are masked, the highest of (n,) attributions first."""
    return _shares_of_prediction(score, ~_top_parts(attributions))


def insertion_curve(score: ScoreTarget, attributions: Array) -> Array:
    """(n + 1,) the share that is regained as parts are revealed over the reference, in the same order."""
    return _shares_of_prediction(score, _top_parts(attributions))


def top_drops(score: ScoreTarget, attributions: Array) -> dict[str, float]:
    """How far the score falls without the 1, 3 and 5 parts of the highest (n,) attributions."""
    counts = np.minimum([0, *TUNING.drop_counts], len(attributions))
    untouched, *without = score(layouts_of(~_top_parts(attributions)[counts]))
    return {f"drop_{count}": float(untouched - left) for count, left in zip(TUNING.drop_counts, without, strict=True)}


def area(curve: Array) -> float:
    """The mean height of an (n + 1,) curve, by the trapezoid rule."""
    return float(np.trapezoid(curve) / (len(curve) - 1))


def irof(curve: Array) -> float:
    """The area over an (n + 1,) removal curve."""
    return 1 - area(curve)


def _top_parts(attributions: Array) -> Array:
    """(n + 1, n): row k marks the k highest. Ties keep the parts' order."""
    ranks = np.argsort(np.argsort(-attributions, kind="stable"))
    return ranks < np.arange(len(ranks) + 1)[:, None]


def _shares_of_prediction(score: ScoreTarget, coalitions: Array) -> Array:
    scores = score(layouts_of(coalitions))
    prediction = score(untouched_layout(coalitions.shape[1])[None])
    return np.clip(scores / prediction, 0, 1)
