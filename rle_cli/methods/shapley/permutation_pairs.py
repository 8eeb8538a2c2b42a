"""Shapley-Taylor pairs, from the same permutations as the values.

With gᵢ(S) = f(S ∪ i) − f(S), the matrix has in cell (i, j)

    (1/n) Σ [gᵢ(S ∪ j) − gᵢ(S)] / C(n − 1, |S|),  over the coalitions S without i and j.

A random permutation puts a given set of r parts before i with chance 1 / (n · C(n − 1, r)). So the cell is the mean of
w · gᵢ, where w = (n − r) / r if j is among those r parts and −1 if it is not. A permutation and its reverse give the
gains m + c and m − c, and together they estimate the cell as

    (n c + (n − 2r) m) / 2r,  with r and c taken in the direction that has j first.

Since w has mean zero, m is centred first, which removes the variance that is due to i's own effect.
"""

import numpy as np

from rle_cli.core import Array
from rle_cli.methods.shapley.paths import Paths
from rle_cli.methods.shapley.stratified import StratifiedMean, mean_of_others

_ROUNDING = 1e-13  # of the scores' size


def pair_matrix(paths: Paths, gains: Array, mean: StratifiedMean, score_size: float) -> tuple[Array, Array]:
    """The (n, n) matrix and its (n, n) errors. Its rows sum to the mean of the (p, n) corrected `gains`."""
    ranks = paths.ranks
    n = ranks.shape[1]
    forward, reverse = paths.gains()
    contrasts = (forward - reverse) / 2  # c, which holds a part's interactions and none of its own effect
    contrasts[np.abs(contrasts) < _ROUNDING * score_size] = 0
    variances = np.mean(contrasts**2, axis=0)
    centred = _centred_means(paths, interacts=variances > 0)  # m

    # (p, n) each part's estimate of a cell: if the other part comes before it going forward, and if after.
    n_before = np.maximum(ranks, 1)
    n_after = np.maximum(n - 1 - ranks, 1)
    if_other_before = (contrasts * n + centred * (n - 2 * n_before)) / (2 * n_before)
    if_other_after = (-contrasts * n + centred * (n - 2 * n_after)) / (2 * n_after)

    matrix = np.zeros((n, n))
    errors = np.zeros((n, n))
    for i in range(n):
        precedes_i = ranks < ranks[:, [i]]
        by_i = np.where(precedes_i, if_other_before[:, [i]], if_other_after[:, [i]])
        by_other = np.where(precedes_i, if_other_after, if_other_before)
        # Either part's gains estimate the cell. They are combined by inverse variance.
        weight_of_i = variances / np.maximum(variances + variances[i], 1e-300)
        row = weight_of_i * by_i + (1 - weight_of_i) * by_other
        row[:, i] = 0
        row[:, i] = gains[:, i] - row.sum(axis=1)
        matrix[i], errors[i] = mean(row)
    return (matrix + matrix.T) / 2, (errors + errors.T) / 2


def _centred_means(paths: Paths, interacts: Array) -> Array:
    """(p, n) the mean of a part's two gains, less its usual value on that reference; 0 unless it (n,) interacts.

    Only interactions of three or more parts move it. Only references with several permutations can show that, so they
    stand for the rest.
    """
    gains = paths.mean_gains()
    usual_gains, has_others = mean_of_others(gains, paths.references)
    share_with_several = np.mean(np.bincount(paths.references) > 1)
    return np.where(has_others & interacts, gains - usual_gains, 0.0) / share_with_several
