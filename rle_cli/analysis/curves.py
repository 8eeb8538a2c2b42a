"""IROF (Rieger and Hansen, 2020) and its mirror, insertion."""

from collections.abc import Callable

import numpy as np

from rle_cli.core import Array, layouts_of, untouched_layout

Ask = Callable[[Array], Array]  # (m, n) layouts -> (m,) scores


def removal_curve(ask: Ask, attributions: Array) -> Array:
    """(n + 1,) the share of the prediction left as parts go, highest attribution first."""
    return _shares(ask, ~_taken(attributions))


def insertion_curve(ask: Ask, attributions: Array) -> Array:
    """(n + 1,) the share regained as parts return to the reference, in the same order."""
    return _shares(ask, _taken(attributions))


def top_drops(ask: Ask, attributions: Array) -> dict[str, float]:
    """How far the score falls without the 1, 3 and 5 parts of the highest attributions."""
    n = len(attributions)
    scores = ask(layouts_of(~_taken(attributions)[np.minimum([0, 1, 3, 5], n)]))
    return {f"drop_{count}": float(scores[0] - score) for count, score in zip((1, 3, 5), scores[1:], strict=True)}


def area(curve: Array) -> float:
    return float(np.trapezoid(curve) / (len(curve) - 1))


def irof(curve: Array) -> float:
    return 1 - area(curve)


def _taken(attributions: Array) -> Array:
    """(n + 1, n): row k marks the k highest. Ties keep the parts' order."""
    ranks = np.argsort(np.argsort(-attributions, kind="stable"))
    return ranks < np.arange(len(ranks) + 1)[:, None]


def _shares(ask: Ask, present: Array) -> Array:
    return np.clip(ask(layouts_of(present)) / ask(untouched_layout(present.shape[1])[None]), 0, 1)
