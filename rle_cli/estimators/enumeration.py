"""Every coalition, and the exact effects that their scores give."""

from collections.abc import Sequence
from functools import cached_property
from math import comb

import numpy as np

from rle_cli.core import Array
from rle_cli.estimators.effects import Presence


def numbered_coalitions(numbers: Array, n_parts: int) -> Array:
    """(m,) numbers -> (m, n) coalitions. Bit i of a number says whether part i is present."""
    coalitions = np.empty((len(numbers), n_parts), dtype=bool)
    for part in range(n_parts):
        coalitions[:, part] = numbers >> part & 1
    return coalitions


def all_coalitions(n_parts: int) -> Array:
    """(2ⁿ, n) in lexicographic order: the empty coalition first, and the last part changing fastest."""
    return np.ascontiguousarray(numbered_coalitions(np.arange(2**n_parts), n_parts)[:, ::-1])


def corners(members: Sequence[int] | Array, n_parts: int) -> tuple[Array, Array]:
    """The terms of Δ_T f on the whole input, for the k members of T.

    Returns (2ᵏ, n) coalitions, which mask each subset of the members and nothing else, and their (2ᵏ,) signs.
    """
    coalitions = np.ones((2 ** len(members), n_parts), dtype=bool)
    coalitions[:, list(members)] = ~all_coalitions(len(members))
    n_masked = (~coalitions).sum(axis=1)
    return coalitions, (-1.0) ** n_masked


class Enumeration:
    """A game whose every coalition was scored. It can stand in for a `Proxy`, and its errors are zero."""

    def __init__(self, coalitions: Array, scores: Array) -> None:
        """From all (2ⁿ, n) coalitions, in any order, and their (2ⁿ,) scores."""
        self._coalitions = coalitions
        self._scores = scores
        self._n_parts = coalitions.shape[1]
        self._place_values = 2 ** np.arange(self._n_parts)[::-1]
        self._table = scores[np.argsort(coalitions @ self._place_values)]  # in the order of `all_coalitions`

    @property
    def left_out_residuals(self) -> Array:
        """(2ⁿ,) zeros, since nothing is fitted."""
        return np.zeros(len(self._scores))

    @cached_property
    def involvement(self) -> Array:
        """(n,) the standard deviation of what flipping each part does to the score."""
        flips = np.eye(self._n_parts, dtype=bool)
        return np.array([np.std(self._scores - self.predict(self._coalitions ^ flip)) for flip in flips])

    def predict(self, coalitions: Array) -> Array:
        """(m, n) coalitions -> their (m,) scores."""
        return self._table[coalitions @ self._place_values]

    def effects(self, members: Array, presence: Presence) -> tuple[Array, Array]:
        """The (r,) effects of (r, order) `members`, and their (r,) errors.

        A coalition with j of the members and k other parts counts by (−1)^(order − j) ∫ pᵏ (1 − p)^(n − order − k) μ.
        """
        order = members.shape[1]
        others_present = np.arange(self._n_parts - order + 1)[:, None]
        others_masked = others_present[::-1]
        chances = presence.chances**others_present * (1 - presence.chances) ** others_masked
        weight_by_others = chances @ presence.weights

        sizes = self._coalitions.sum(axis=1)
        centred = self._scores - self._scores.mean()
        values = []
        for parts in members:
            members_present = self._coalitions[:, parts].sum(axis=1)
            signs = (-1.0) ** (order - members_present)
            values.append((signs * weight_by_others[sizes - members_present]) @ centred)
        return np.array(values), np.zeros(len(members))

    def shapley_interactions(self) -> tuple[Array, Array]:
        """The (n,) Shapley values, and the (n, n) Shapley-Taylor matrix, whose rows sum to them.

        These are `effects` under the uniform density, up to rounding. Here the differences are taken before the
        sums, so that a part which the model ignores gets exactly 0.
        """
        n = self._n_parts
        cube = self._table.reshape((2,) * n)  # one axis for each part: masked, present
        # A coalition S of the other parts precedes part i in a random order with chance 1 / (n · C(n − 1, |S|)).
        weight_by_size = np.array([1 / (n * comb(n - 1, size)) for size in range(n)])
        weights = weight_by_size[np.bitwise_count(np.arange(2 ** (n - 1)))]
        # Half a pair's value has the same weights, over the coalitions that hold neither part.
        pair_weights = weights[: len(weights) // 2]

        values = np.zeros(n)
        matrix = np.zeros((n, n))
        for i in range(n):
            gains = np.diff(cube, axis=i)
            values[i] = gains.ravel() @ weights
            for j in range(i):
                matrix[i, j] = matrix[j, i] = np.diff(gains, axis=j).ravel() @ pair_weights
        np.fill_diagonal(matrix, values - matrix.sum(axis=1))
        return values, matrix
