"""Which parts ended up side by side, as sparse matrices with one column for each pair."""

import numpy as np
from scipy import sparse

from rle_cli.core import Array


def pair_ids(first: Array, second: Array, n: int, ordered: bool = False) -> Array:
    """Each pair's index in a flattened n×n matrix: above the diagonal, unless its order counts."""
    first = first.astype(np.int32)
    second = second.astype(np.int32)
    if ordered:
        return first * n + second
    return np.minimum(first, second) * n + np.maximum(first, second)


def sums_by_pair(first: Array, second: Array, weights: Array, n: int, ordered: bool = False) -> sparse.csr_array:
    """(m, n²) each row's (m, e) weights, summed by their (m, e) pairs. A part beside its own copy is no pair."""
    rows, columns = np.nonzero((first != second) & (weights != 0))
    pairs = pair_ids(first[rows, columns], second[rows, columns], n, ordered)
    return sparse.csr_array((weights[rows, columns], (rows.astype(np.int32), pairs)), shape=(len(first), n * n))


def sums_by_part(layouts: Array, weights: Array | float) -> Array:
    """(m, n) for each of (m, n) layouts, the sum of the weights of the slots that each part fills."""
    m, n = layouts.shape
    bins = layouts + n * np.arange(m)[:, None]
    return np.bincount(bins.ravel(), np.broadcast_to(weights, (m, n)).ravel(), m * n).reshape(m, n)


def adjacency(layouts: Array, edges: Array, ordered: bool = False) -> sparse.csr_array:
    """(m, n²): 1 where a pair lies on any of the (e, 2) edges of one of the (m, n) layouts."""
    first = layouts[:, edges[:, 0]]
    second = layouts[:, edges[:, 1]]
    counts = sums_by_pair(first, second, np.ones(first.shape, dtype=np.float32), layouts.shape[1], ordered)
    counts.data[:] = 1
    return counts
