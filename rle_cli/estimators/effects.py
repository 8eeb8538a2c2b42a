"""What is estimated: a difference of scores, averaged over the coalitions of the other parts.

For a set T of parts, Δ_T f is the difference in each of them: f(with) − f(without) for one part, and
f(both) − f(one) − f(other) + f(neither) for a pair. Each other part is present with chance p, and p has a density μ:

    effect of T = ∫ E_p[Δ_T f] μ(p) dp.

μ uniform on (0, 1) gives Shapley values (Owen, 1972), and μ = 2 (1 − p) gives Shapley-Taylor pairs.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rle_cli.core import Array

# k Gauss-Legendre nodes integrate a polynomial of degree 2k − 1 exactly, so these are exact up to 47 parts.
_MOST_NODES = 24


@dataclass(frozen=True)
class Presence:
    """The density μ of the chance p that another part is present, as a quadrature rule."""

    chances: Array  # (nodes,)
    weights: Array  # (nodes,)

    @classmethod
    def uniform(cls, low: float, high: float, n_parts: int) -> "Presence":
        """Uniform from `low` to `high`, by Gauss-Legendre quadrature."""
        nodes, weights = np.polynomial.legendre.leggauss(min(n_parts // 2 + 1, _MOST_NODES))
        return cls(low + (high - low) * (nodes + 1) / 2, weights / 2)

    def shapley_taylor(self) -> "Presence":
        """From the Shapley values' density, the pairs': a coalition counts by its chance of preceding both parts."""
        return Presence(self.chances, 2 * self.weights * (1 - self.chances))

    def effects_in_products(self, terms: Array, members: Array) -> Array:
        """(k, r) the effects of (r, order) `members` in k products of signs, whose factors the (k, n) `terms` mark.

        A member's sign moves by 2, and any other sign has the mean 2p − 1. A product that lacks a member has no effect.
        """
        order = members.shape[1]
        has_all_members = terms[:, members].all(axis=2)
        n_others = (terms.sum(axis=1) - order).clip(0)
        mean_of_others = (2 * self.chances - 1) ** n_others[:, None] @ self.weights
        return np.where(has_all_members, 2.0**order, 0.0) * mean_of_others[:, None]


def subsets(parts: Array | range, order: int) -> Array:
    """(r, order) every set of `order` of the parts, in lexicographic order."""
    return np.array(list(combinations(sorted(parts), order)), dtype=int).reshape(-1, order)
