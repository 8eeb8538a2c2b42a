"""Shapley values and interactions from every coalition."""

from collections.abc import Callable
from math import comb

import numpy as np

from rle_cli.core import LAYOUT_TYPE, Array, Estimate, Interactions, untouched_layout


def exact_shapley(ask: Callable[[Array], Array], n: int, references: Array) -> list[Estimate]:
    present = np.indices((2,) * n, dtype=np.int8).reshape(n, -1).T.astype(bool)
    fills = (-1 - references).astype(LAYOUT_TYPE)
    layouts = np.where(present[:, None], untouched_layout(n), fills[:, None])
    worths = ask(layouts.reshape(-1, n)).reshape(2**n, len(references), -1).mean(axis=1)
    return [_solve(worth.reshape((2,) * n)) for worth in worths.T]


def _solve(worth: Array) -> Estimate:
    """`worth` has one axis of length 2 for each part: absent, present."""
    n = worth.ndim
    single = _weights(n - 1)
    # Shapley-Taylor weighs a coalition by its chance of coming before both parts.
    double = single[: len(single) // 2]
    values, relations = np.zeros(n), np.zeros((n, n))
    for i in range(n):
        gains = np.diff(worth, axis=i)
        values[i] = gains.ravel() @ single
        for j in range(i):
            relations[i, j] = relations[j, i] = np.diff(gains, axis=j).ravel() @ double
    np.fill_diagonal(relations, values - relations.sum(axis=1))
    pairs = Interactions.from_matrix("together", relations, np.zeros((n, n)), own=True)
    return Estimate(values, np.zeros(n), (pairs,), baseline=float(worth.flat[0]), exact=True, algorithm="enumeration")


def _weights(others: int) -> Array:
    """The chance of each coalition of the others being the one that comes first in a random order."""
    by_size = np.array([1 / ((others + 1) * comb(others, size)) for size in range(others + 1)])
    return by_size[np.bitwise_count(np.arange(2**others))]
