"""Drawing sets of parts. A larger count extends a smaller one."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from rle_cli.core import Array

_BATCH = 256


def drawn_sets(first: Array, draw: Callable[[int], Array], count: int, distinct: bool = True) -> Array:
    """(count, n): the `first` sets, then those of `draw(size)`. `count` is at most 2ⁿ if they are to be distinct."""
    sets: dict[object, Array] = {}
    batch = first
    while len(sets) < count:
        for row in batch:
            sets.setdefault(row.tobytes() if distinct else len(sets), row)
        batch = draw(_BATCH)
    return np.array(list(sets.values())[:count]).reshape(count, first.shape[1])


def at_rates(low: float, high: float, n: int, rng: np.random.Generator) -> Callable[[int], Array]:
    """Each set has a chance from `low` to `high` with which it keeps each part."""
    return lambda size: rng.random((size, n)) < rng.uniform(low, high, (size, 1))


def corners(members: Sequence[int] | Array, n: int) -> tuple[Array, Array]:
    """The whole with each subset of the members taken out, and that set's sign in their interaction."""
    sets = np.ones((2 ** len(members), n), dtype=bool)
    sets[:, list(members)] = list(product((True, False), repeat=len(members)))
    return sets, (-1.0) ** (~sets).sum(axis=1)


def with_complements(sets: Array) -> Array:
    return np.stack([sets, ~sets], axis=1).reshape(-1, sets.shape[1])
