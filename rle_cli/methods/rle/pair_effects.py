"""An unbiased estimate and a standard error for every adjacent pair, from a surrogate's residuals.

Given its rate r, a sample's slots are drawn independently. So with each slot's indicator centred,

    z[i, j] = Σ over neighbouring slots (s, t) of (1[i in s] - P(i in s)) · (1[j in t] - P(j in t))

is uncorrelated with *any* effect of single parts in single slots, modelled or not, and serves as
an instrument for "i is beside j". P(i in s) is (1 - r)·[s = i] + r/n. The first half is sparse and
gives S; the even r/n only subtracts a row and a column: z = S - R[i] - R[j].
"""

from dataclasses import dataclass
from math import isqrt

import numpy as np
from scipy import sparse

from rle_cli.core import Array, untouched_layout
from rle_cli.methods.rle.adjacency import adjacency, pair_sums, sums_by_part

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
        n = layouts.shape[1]
        size = max(1, _EDGES_AT_ONCE // len(edges))
        self._even = np.empty(distinct.shape)
        self._sparse, self._where_adjacent, self._squares = _Stack(), _Stack(), _Stack()
        for start in range(0, len(distinct), size):
            rows, copies = slice(start, start + size), np.flatnonzero(copy_of // size == start // size)
            places = np.stack([copy_of[copies] - start, np.arange(len(copies))]).astype(np.int32)
            merge = sparse.csr_array((np.ones(len(copies), dtype=np.float32), tuple(places)))
            chunk, even = (merge @ part for part in _instrument(layouts[copies], rates[copies], edges, ordered))
            adjacent = adjacency(distinct[rows], edges, ordered)
            self._even[rows] = even
            self._sparse.append(chunk)
            self._where_adjacent.append(chunk.multiply(adjacent) - _refilled(adjacent, _even_part(adjacent, even)))
            self._squares.append(_refilled(chunk, chunk.data * (chunk.data - 2 * _even_part(chunk, even))))
        self._cells = ~np.eye(n, dtype=bool) if ordered else np.triu(np.ones((n, n), dtype=bool), 1)

    def evidence(self, rows: Array, residuals: Array, slopes: Array, fitted: Array) -> Evidence:
        """Correct the (n, n) effects that a fit on `rows` found, by what is left in its residuals."""
        errors, gains, used = np.zeros((3, len(self._even)))
        errors[rows], gains[rows], used[rows] = residuals, slopes, 1
        exposure = self._where_adjacent.weighted_sum(gains)
        even = errors @ self._even
        left = self._sparse.weighted_sum(errors) - even[:, None] - even
        noise = self._sum_of_squares(errors**2)
        # z is about 1 where a pair is adjacent, so the exposure counts its sightings.
        borrowed = _BORROWED_SAMPLES / (_BORROWED_SAMPLES + exposure.clip(0))
        noise += borrowed * (np.mean(residuals**2) * self._sum_of_squares(used) - noise).clip(0)
        return Evidence(*(self._cells * sums for sums in (left + fitted * exposure, exposure, noise)))

    def _sum_of_squares(self, weights: Array) -> Array:
        products = self._even.T @ (weights[:, None] * self._even)
        own = np.diag(products)
        return (self._squares.weighted_sum(weights) + own[:, None] + own + 2 * products).clip(0)


class _Stack:
    """An (m, n²) sparse matrix, held as chunks of its rows: working on a large one whole takes gigabytes."""

    def __init__(self) -> None:
        self._chunks: list[sparse.csr_array] = []

    def append(self, chunk: sparse.csr_array) -> None:
        self._chunks.append(chunk)

    def weighted_sum(self, weights: Array) -> Array:
        """(n, n), from one weight a row."""
        ends = np.cumsum([chunk.shape[0] for chunk in self._chunks])
        cells = np.zeros(self._chunks[0].shape[1])
        for part, chunk in zip(np.split(weights, ends[:-1]), self._chunks, strict=True):
            cells += part @ chunk
        return cells.reshape(isqrt(len(cells)), -1)


def _even_part(matrix: sparse.csr_array, even: Array) -> Array:
    """R[i] + R[j] for each stored cell."""
    rows = np.repeat(np.arange(len(even)), np.diff(matrix.indptr))
    first, second = np.divmod(matrix.indices, even.shape[1])
    return even[rows, first] + even[rows, second]


def _refilled(matrix: sparse.csr_array, values: Array) -> sparse.csr_array:
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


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
