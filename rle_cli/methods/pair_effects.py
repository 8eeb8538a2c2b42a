"""An unbiased estimate and a standard error for every adjacent pair, from a surrogate's residuals.

Given its rate r, a sample's slots are drawn independently. So with each slot's indicator centred,

    z[i, j] = Σ over neighbouring slots (s, t) of (1[i in s] - P(i in s)) · (1[j in t] - P(j in t))

is uncorrelated with *any* effect of single parts in single slots, modelled or not, and serves as
an instrument for "i is beside j". P(i in s) is (1 - r)·[s = i] + r/n. The first half is sparse and
gives S; the even r/n only subtracts a row and a column: z = S - R[i] - R[j].
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rle_cli.core import Array, untouched_layout
from rle_cli.methods.adjacency import adjacency, pair_sums, sums_by_part

_EDGES_AT_ONCE = 500_000
# Pairs seen only a few times borrow this many samples' worth of the typical residual.
_BORROWED_SAMPLES = 2


@dataclass(frozen=True)
class Evidence:
    """(n, n) sums over samples. An effect is `signal / exposure`, with variance `noise / exposure²`."""

    signal: Array
    exposure: Array
    noise: Array

    def either_order(self) -> "Evidence":
        return Evidence(self.signal + self.signal.T, self.exposure + self.exposure.T, self.noise + self.noise.T)

    def effects(self, floor: float) -> tuple[Array, Array]:
        """Estimates and errors. A pair that was never seen gets 0 and an infinite error."""
        seen = self.exposure > 0
        exposure = np.where(seen, self.exposure, 1)
        stderr = np.maximum(np.sqrt(self.noise) / exposure, floor)
        return np.where(seen, self.signal / exposure, 0), np.where(seen, stderr, np.inf)


class Instruments:
    """One row for each distinct layout: its copies share one score, so their instruments add up."""

    def __init__(
        self, layouts: Array, rates: Array, distinct: Array, copy_of: Array, edges: Array, ordered: bool
    ) -> None:
        self._n = n = layouts.shape[1]
        self._ordered = ordered
        merge = sparse.csr_array((np.ones(len(layouts), dtype=np.float32), (copy_of, np.arange(len(layouts)))))
        size = max(1, _EDGES_AT_ONCE // len(edges))
        chunks = [
            _instrument(layouts[a : a + size], rates[a : a + size], edges, ordered)
            for a in range(0, len(layouts), size)
        ]
        self._sparse = merge @ sparse.vstack([chunk[0] for chunk in chunks], format="csr")
        self._even = merge @ np.vstack([chunk[1] for chunk in chunks])
        adjacent = adjacency(distinct, edges, ordered)
        self._where_adjacent = self._sparse.multiply(adjacent).tocsr() - self._even_part(adjacent)
        self._squares = self._sparse.multiply(self._sparse).tocsr() - 2 * self._even_part(self._sparse)
        self._cells = ~np.eye(n, dtype=bool) if ordered else np.triu(np.ones((n, n), dtype=bool), 1)

    def evidence(self, rows: Array, residuals: Array, slopes: Array, fitted: Array) -> Evidence:
        """Correct the (n, n) effects that a fit on `rows` found, by what is left in its residuals."""
        errors, gains, used = np.zeros((3, len(self._even)))
        errors[rows], gains[rows], used[rows] = residuals, slopes, 1
        exposure = self._square(gains @ self._where_adjacent)
        even = errors @ self._even
        left = self._square(errors @ self._sparse) - even[:, None] - even
        noise = self._sum_of_squares(errors**2)
        # z is about 1 where a pair is adjacent, so the exposure counts its sightings.
        borrowed = _BORROWED_SAMPLES / (_BORROWED_SAMPLES + exposure.clip(0))
        noise += borrowed * (np.mean(residuals**2) * self._sum_of_squares(used) - noise).clip(0)
        return Evidence(*(self._cells * sums for sums in (left + fitted * exposure, exposure, noise)))

    def _sum_of_squares(self, weights: Array) -> Array:
        products = self._even.T @ (weights[:, None] * self._even)
        own = np.diag(products)
        return (self._square(weights @ self._squares) + own[:, None] + own + 2 * products).clip(0)

    def _even_part(self, matrix: sparse.csr_array) -> sparse.csr_array:
        """Each stored cell times R[i] + R[j]."""
        rows = np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))
        first, second = np.divmod(matrix.indices, self._n)
        values = matrix.data * (self._even[rows, first] + self._even[rows, second])
        return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)

    def _square(self, cells: Array) -> Array:
        return cells.reshape(self._n, self._n)


def _instrument(layouts: Array, rates: Array, edges: Array, ordered: bool) -> tuple[sparse.csr_array, Array]:
    """S, (m, n²), and R, (m, n)."""
    n = layouts.shape[1]
    home = np.broadcast_to(untouched_layout(n), layouts.shape)
    stay = np.broadcast_to((1 - rates[:, None]).astype(np.float32), layouts.shape)
    # A slot's indicator less its chance of staying has two entries: its part's, and its owner's.
    entries = [(layouts, (layouts != home).astype(np.float32)), (home, (layouts == home) - stay)]
    s, t = edges.T
    products = [(a[:, s], b[:, t], u[:, s] * v[:, t]) for a, u in entries for b, v in entries]
    first, second, weights = (np.hstack(column) for column in zip(*products, strict=True))
    degrees = np.bincount(edges.ravel(), minlength=n)
    touching = sum(sums_by_part(parts, values * degrees) for parts, values in entries)
    even = rates[:, None] / n
    # In a chain nearly every slot is once on the left and once on the right, so each order gets half.
    share = 0.5 if ordered else 1
    return pair_sums(first, second, weights, n, ordered), share * even * (touching - even * len(edges))
