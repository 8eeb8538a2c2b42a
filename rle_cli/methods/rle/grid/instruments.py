"""An unbiased estimate and a standard error for every adjacent pair, from a surrogate's residuals.

Given its rate r, a sample's slots are drawn independently. So with each slot's indicator centred,

    z[i, j] = Σ over neighbouring slots (s, t) of (1[i in s] − P(i in s)) · (1[j in t] − P(j in t))

is uncorrelated with *any* effect of single parts in single slots, modelled or not, and serves as an instrumental
variable for "i is beside j". Summed over the samples,

    effect = the surrogate's own value + Σ z · residual / Σ z · slope · [i is beside j].

z is dense, and too large to hold. But P(i in s) is (1 − r)·[s = i] + r/n. The first half gives a sparse matrix S,
and the uniform r/n only subtracts a row and a column: z[i, j] = S[i, j] − R[i] − R[j].
"""

from dataclasses import dataclass
from itertools import product
from math import isqrt

import numpy as np
from scipy import sparse

from rle_cli.core import Array, untouched_layout
from rle_cli.methods.rle.adjacency import adjacency, sums_by_pair, sums_by_part
from rle_cli.methods.rle.grid.tuning import TUNING

_EDGES_AT_ONCE = 500_000  # bounds the memory


@dataclass(frozen=True)
class Evidence:
    """(n, n) sums over the samples, above the diagonal."""

    signal: Array  # Σ z · residual, plus the exposure times the surrogate's own value
    exposure: Array  # Σ z · slope · [adjacent]
    noise: Array  # Σ (z · residual)²

    def effects(self, error_floor: float, bound: float) -> tuple[Array, Array]:
        """Symmetric (n, n) estimates, signal / exposure, and errors, √noise / exposure.

        A pair that was never seen gets 0 and an infinite error. So does one whose estimate or error passes the bound
        that the scores set: it was seen only where the link is flat, and the ratio divides by next to nothing.
        """
        signal = self.signal + self.signal.T
        exposure = self.exposure + self.exposure.T
        noise = self.noise + self.noise.T
        seen = np.maximum(np.abs(signal), np.sqrt(noise)) < bound * exposure
        exposure = np.where(seen, exposure, 1)
        stderr = np.maximum(np.sqrt(noise) / exposure, error_floor)
        return np.where(seen, signal / exposure, 0), np.where(seen, stderr, np.inf)


def largest_pair(scores: Array) -> float:
    """A pair is a difference of two differences of (m,) scores, so it cannot exceed twice their range."""
    return float(2 * np.ptp(scores))


class Instruments:
    """Every pair's z, in one row for each distinct layout. Its copies share one score, so their z add up."""

    def __init__(self, layouts: Array, rates: Array, distinct: Array, copy_of: Array, edges: Array) -> None:
        """From (m, n) layouts, their (m,) rates, the (d, n) distinct ones, and (m,) which of those each row is."""
        self._offsets = np.empty(distinct.shape)  # R
        self._sparse = _ChunkedRows()  # S
        self._where_adjacent = _ChunkedRows()  # z, where the pair is adjacent
        self._squares = _ChunkedRows()  # z² less (R[i] + R[j])², which is as sparse as S

        chunk_size = max(1, _EDGES_AT_ONCE // len(edges))
        for start in range(0, len(distinct), chunk_size):
            rows = slice(start, start + chunk_size)
            copies = np.flatnonzero((copy_of >= rows.start) & (copy_of < rows.stop))
            sparse_part, offsets = _instrument(layouts[copies], rates[copies], edges)
            add_copies = _summing_matrix(copy_of[copies] - start)
            self._append(rows, add_copies @ sparse_part, add_copies @ offsets, adjacency(distinct[rows], edges))

    def _append(self, rows: slice, sparse_part: sparse.csr_array, offsets: Array, adjacent: sparse.csr_array) -> None:
        self._offsets[rows] = offsets
        self._sparse.append(sparse_part)
        adjacent_offsets = _with_values(adjacent, _offset_sums(adjacent, offsets))
        self._where_adjacent.append(sparse_part.multiply(adjacent) - adjacent_offsets)
        squares = sparse_part.data * (sparse_part.data - 2 * _offset_sums(sparse_part, offsets))
        self._squares.append(_with_values(sparse_part, squares))

    def evidence(self, rows: Array, residuals: Array, slopes: Array, fitted_pairs: Array) -> Evidence:
        """Correct the (n, n) pairs of a fit to (k,) rows, by its (k,) residuals and the link's (k,) slopes."""
        all_residuals = self._on_all_rows(rows, residuals)
        exposure = self._where_adjacent.weighted_sum(self._on_all_rows(rows, slopes))
        offsets = all_residuals @ self._offsets
        correction = self._sparse.weighted_sum(all_residuals) - offsets[:, None] - offsets

        # A rare pair's few residuals may be small by luck, so its noise is raised toward what typical ones would give.
        # z is about 1 where a pair is adjacent, so the exposure counts how often it was.
        noise = self._sum_of_squares(all_residuals**2)
        typical_noise = np.mean(residuals**2) * self._sum_of_squares(self._on_all_rows(rows, 1.0))
        borrowed_share = TUNING.borrowed_samples / (TUNING.borrowed_samples + exposure.clip(0))
        noise += borrowed_share * (typical_noise - noise).clip(0)

        signal = correction + fitted_pairs * exposure
        return Evidence(np.triu(signal, 1), np.triu(exposure, 1), np.triu(noise, 1))

    def _on_all_rows(self, rows: Array, values: Array | float) -> Array:
        """(d,) the values in their rows, and 0 in the others."""
        spread_out = np.zeros(len(self._offsets))
        spread_out[rows] = values
        return spread_out

    def _sum_of_squares(self, weights: Array) -> Array:
        """(n, n) Σ weight · z², for (d,) weights."""
        products = self._offsets.T @ (weights[:, None] * self._offsets)
        squares = np.diag(products)
        return (self._squares.weighted_sum(weights) + squares[:, None] + squares + 2 * products).clip(0)


class _ChunkedRows:
    """A (d, n²) sparse matrix, held as chunks of its rows: working on a large one whole takes gigabytes."""

    def __init__(self) -> None:
        self._chunks: list[sparse.csr_array] = []

    def append(self, chunk: sparse.csr_array) -> None:
        self._chunks.append(chunk)

    def weighted_sum(self, weights: Array) -> Array:
        """(n, n), from (d,) weights."""
        ends = np.cumsum([chunk.shape[0] for chunk in self._chunks])
        total = np.zeros(self._chunks[0].shape[1])
        for chunk_weights, chunk in zip(np.split(weights, ends[:-1]), self._chunks, strict=True):
            total += chunk_weights @ chunk
        return total.reshape(isqrt(len(total)), -1)


def _instrument(layouts: Array, rates: Array, edges: Array) -> tuple[sparse.csr_array, Array]:
    """S, (m, n²), and R, (m, n), for (m, n) layouts that were drawn at (m,) rates."""
    n = layouts.shape[1]
    owners = np.broadcast_to(untouched_layout(n), layouts.shape)
    at_home = (layouts == owners).astype(np.float32)
    chance_to_stay = (1 - rates[:, None]).astype(np.float32)
    # 1[i in s] − (1 − r)·[s = i] is nonzero for two parts at most: the slot's visitor, and its owner.
    # Each entry has those (m, n) parts and their (m, n) values.
    entries = [(layouts, 1 - at_home), (owners, at_home - chance_to_stay)]

    s, t = edges.T
    firsts = []
    seconds = []
    weights = []
    for (parts_s, values_s), (parts_t, values_t) in product(entries, repeat=2):
        firsts.append(parts_s[:, s])
        seconds.append(parts_t[:, t])
        weights.append(values_s[:, s] * values_t[:, t])
    sparse_part = sums_by_pair(np.hstack(firsts), np.hstack(seconds), np.hstack(weights), n)

    degrees = np.bincount(edges.ravel(), minlength=n)
    on_edges = sum(sums_by_part(parts, values * degrees) for parts, values in entries)
    uniform_chance = rates[:, None] / n
    return sparse_part, uniform_chance * (on_edges - uniform_chance * len(edges))


def _summing_matrix(groups: Array) -> sparse.csr_array:
    """(groups, k): multiplying by it adds up the rows that have the same of (k,) group numbers."""
    columns = np.arange(len(groups), dtype=np.int32)
    return sparse.csr_array((np.ones(len(groups), dtype=np.float32), (groups.astype(np.int32), columns)))


def _offset_sums(matrix: sparse.csr_array, offsets: Array) -> Array:
    """R[i] + R[j] for each stored entry of an (m, n²) matrix, from (m, n) offsets R."""
    rows = np.repeat(np.arange(len(offsets)), np.diff(matrix.indptr))
    first, second = np.divmod(matrix.indices, offsets.shape[1])
    return offsets[rows, first] + offsets[rows, second]


def _with_values(matrix: sparse.csr_array, values: Array) -> sparse.csr_array:
    """A matrix with the same stored entries, and these values in them."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)
