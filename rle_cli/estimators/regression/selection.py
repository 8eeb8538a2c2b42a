"""Forward selection of terms."""

import numpy as np

from rle_cli.core import Array

# The log-likelihood that the search may lose before it gives up; a later term can make up for earlier ones.
# A judgement. With no selection at all, the error of Shapley values on boosted trees rises from 0.0024 to 0.0032.
PATIENCE = 40
_PERFECT_FIT = 1e-20  # of the first sum of squares
_COLLINEAR = 1e-9  # of a term's sum of squares: with less of it left, the term repeats those already chosen


def forward_selection(terms: Array, response: Array) -> list[int]:
    """The columns of (m, p) terms that an (m,) response calls for. The first column is always the first of them.

    Each step adds the term that lowers the sum of squares most, by Gram-Schmidt, up to m / 3 terms. The result is
    the first k that minimise ((m − k) / 2) log(residual variance) + k (log p + 1), after the risk inflation criterion
    (Foster and George, 1994).
    """
    m, n_terms = terms.shape
    squares = (terms**2).sum(axis=0)
    # These three are kept orthogonal to the terms that have been chosen.
    residuals = response.copy()
    squares_left = squares.copy()
    moments = response @ terms

    basis = np.empty((m // 3 + 1, m))
    chosen: list[int] = []
    errors: list[float] = []
    criteria: list[float] = []
    term = 0
    for k in range(len(basis)):
        chosen.append(term)
        direction = terms[:, term] - (basis[:k] @ terms[:, term]) @ basis[:k]
        basis[k] = direction / np.linalg.norm(direction)
        overlaps = basis[k] @ terms
        step = basis[k] @ residuals
        residuals = residuals - step * basis[k]
        squares_left = squares_left - overlaps**2
        moments = moments - step * overlaps

        errors.append(max(residuals @ residuals, 1e-300))
        relative_variance = errors[-1] / errors[0] * m / (m - k)
        criteria.append((m - k) / 2 * np.log(relative_variance) + k * (np.log(n_terms) + 1))

        gains = np.where(squares_left > _COLLINEAR * squares, moments**2 / np.maximum(squares_left, 1e-300), 0)
        is_perfect = errors[-1] <= _PERFECT_FIT * errors[0]
        is_hopeless = criteria[-1] > min(criteria) + PATIENCE
        if is_perfect or is_hopeless or not gains.any():
            break
        term = int(gains.argmax())
    return chosen[: int(np.argmin(criteria)) + 1]
