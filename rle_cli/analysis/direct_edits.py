"""Measuring an interaction again, by edits of just its members among fresh surroundings."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from rle_cli.analysis.curves import Ask
from rle_cli.core import Array, Geometry, field_numbers, layouts_of, untouched_layout
from rle_cli.methods.removal.sampling import corners

_TRIALS = 8
_OTHERS_KEPT = 0.8


def remeasured(ask: Ask, kind: str, members: Sequence[int], geometry: Geometry, rng: np.random.Generator) -> float:
    """An interaction of words. Neighbours meet in the order given, and others in either."""
    if kind == "together":
        return together(ask, members, geometry.n, rng)
    orders = [members] if abs(members[0] - members[1]) == 1 else [members, members[::-1]]
    return _side_by_side(ask, orders, field_numbers(geometry), rng)


def together(ask: Ask, members: Sequence[int], n: int, rng: np.random.Generator) -> float:
    """f(both) − f(one) − f(other) + f(neither), or its like, with a few other parts taken out at random."""
    sets, signs = corners(members, n)
    others = (rng.random((_TRIALS, 1, n)) < _OTHERS_KEPT) | np.isin(np.arange(n), members)
    return float(ask(layouts_of(sets & others).reshape(-1, n)).reshape(_TRIALS, -1).mean(axis=0) @ signs)


def _side_by_side(ask: Ask, orders: Sequence[Sequence[int]], fields: Array, rng: np.random.Generator) -> float:
    """The two words are lifted out, and each goes back into one of two gaps, in all four ways: the same gap less
    different gaps. The trials take turns among the `orders` in which the two may meet."""
    layouts, own = [], np.flatnonzero(fields == fields[orders[0][0]])
    for trial in range(_TRIALS):
        pair = orders[trial % len(orders)]
        others = np.setdiff1d(untouched_layout(len(fields)), pair)
        gaps = rng.choice(own[:-1], 2, replace=len(own) == 2)
        layouts += [np.insert(others, gaps[list(choice)], pair) for choice in product((0, 1), repeat=2)]
    return float(np.mean(ask(np.array(layouts)).reshape(_TRIALS, 4) @ [1, -1, -1, 1]) / 2)
