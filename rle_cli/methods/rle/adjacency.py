"""Which parts ended up side by side, as sparse matrices."""

import numpy as np
from scipy import sparse

from rle_cli.core import Array


def pair_ids(first: Array, second: Array, n: int, ordered: bool = False) -> Array:
    """A pair's cell in a flattened n×n matrix: above the diagonal unless its order counts."""
    first, second = first.astype(np.int32), second.astype(np.int32)
    return first * n + second if ordered else np.minimum(first, second) * n + np.maximum(first, second)


def pair_sums(first: Array, second: Array, weights: Array, n: int, ordered: bool) -> sparse.csr_array:
    """(m, n²): each row's (m, e) weights, summed by pair. A part beside its own copy is no pair."""
    rows, columns = np.nonzero((first != second) & (weights != 0))
    cells = pair_ids(first[rows, columns], second[rows, columns], n, ordered)
    return sparse.csr_array((weights[rows, columns], (rows.astype(np.int32), cells)), shape=(len(first), n * n))


def sums_by_part(layouts: Array, weights: Array | float) -> Array:
    """(m, n): the weights of the slots that each part fills, summed."""
    m, n = layouts.shape
    cells = (layouts + n * np.arange(m)[:, None]).ravel()
    return np.bincount(cells, np.broadcast_to(weights, (m, n)).ravel(), m * n).reshape(m, n)


def adjacency(layouts: Array, edges: Array, ordered: bool = False) -> sparse.csr_array:
    """(m, n²): 1 where a pair is adjacent anywhere in the layout."""
    first, second = layouts[:, edges[:, 0]], layouts[:, edges[:, 1]]
    counts = pair_sums(first, second, np.ones(first.shape, dtype=np.float32), layouts.shape[1], ordered)
    counts.data[:] = 1
    return counts


def mirrored(upper: Array, n: int) -> Array:
    """The symmetric matrix with these values above its zero diagonal."""
    matrix = np.zeros((n, n))
    matrix[np.triu_indices(n, 1)] = upper
    return matrix + matrix.T
