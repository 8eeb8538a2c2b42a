"""Which average of a difference is asked for."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rle_cli.core import Array

_MOST_NODES = 24


@dataclass(frozen=True)
class Rates:
    """A mixture of chances with which each other part is present, as a quadrature rule."""

    chances: Array
    weights: Array

    @classmethod
    def uniform(cls, low: float, high: float, n: int) -> "Rates":
        """Gauss-Legendre, which is exact up to 47 parts."""
        nodes, weights = np.polynomial.legendre.leggauss(min(n // 2 + 1, _MOST_NODES))
        return cls(low + (high - low) * (nodes + 1) / 2, weights / 2)

    def shapley_taylor(self) -> "Rates":
        """From the Shapley values' rule, the pairs': a set counts by its chance of coming before both parts."""
        return Rates(self.chances, 2 * self.weights * (1 - self.chances))

    def of_terms(self, terms: Array, members: Array) -> Array:
        """(k, r): the effects of (r, order) `members` in products of signs, given as a (k, n) mask."""
        is_within = terms[:, members].all(axis=2)
        others = (terms.sum(axis=1) - members.shape[1]).clip(0)
        return is_within * 2.0 ** members.shape[1] * ((2 * self.chances - 1) ** others[:, None] @ self.weights)[:, None]


def subsets(parts: Array | range, order: int) -> Array:
    """(r, order): every set of so many of the parts."""
    return np.array(list(combinations(sorted(parts), order)), dtype=int).reshape(-1, order)
