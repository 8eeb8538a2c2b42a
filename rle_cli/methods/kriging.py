"""Gaussian-process regression with a few unpenalised terms (Rasmussen and Williams, 2006, sections 2.7 and 5.4).

Covariances are given up to one factor, which is estimated from the scores.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from scipy.linalg import cholesky, lapack, qr, solve_triangular
from scipy.optimize import minimize

from rle_cli.core import Array

# Settings -> the samples' covariance, and a function that gives the settings' gradient from the covariance's.
Covariance = Callable[[Array], tuple[Array, Callable[[Array], Array]]]

_STEPS = 30
_JITTER = 1e-10
_ROUNDING = 1e-20  # of a sum of squares
_PATIENCE = 40  # log-likelihood that the search for terms may lose before it gives up


def likeliest(
    covariance: Covariance, scores: Array, start: Array, bounds: Sequence[tuple[float, float]], precision: Array
) -> Array:
    """The settings of highest posterior density, under a normal prior around `start` with this precision matrix."""
    centred = scores - scores.mean()

    def loss(settings: Array) -> tuple[float, Array]:
        matrix, gradient = covariance(settings)
        lower = _root(matrix)
        inverse = lapack.dpotri(lower, lower=1)[0]
        inverse += np.tril(inverse, -1).T
        # The scores' level is not penalised: this is the restricted likelihood.
        level = inverse.sum(axis=0)
        inverse -= np.outer(level, level / level.sum())
        weights, freedom, moved = inverse @ centred, len(scores) - 1, settings - start
        variance = max(weights @ centred / freedom, 1e-300)
        misfit = freedom * np.log(variance) + 2 * np.log(np.diag(lower)).sum() + np.log(level.sum())
        slope = gradient(inverse - np.outer(weights, weights / variance))
        return (misfit + moved @ precision @ moved) / 2, slope / 2 + precision @ moved

    options = {"maxfun": _STEPS, "ftol": 1e-5}
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x


class Kriging:
    """A level, a Gaussian process, and those of the (m, k) `candidates` that stand out from it."""

    def __init__(self, covariance: Array, scores: Array, candidates: Array) -> None:
        self._lower, self._rounding = _root(covariance), np.sqrt(_ROUNDING) * np.ptp(scores)
        response, terms = self._whiten(scores), self._whiten(np.column_stack([np.ones(len(scores)), candidates]))
        picked = _forward_selection(terms, response)
        self.chosen = np.array(picked[1:], dtype=int) - 1
        self._basis, self._triangle = qr(terms[:, picked], mode="economic")
        self._coefficients = solve_triangular(self._triangle, self._basis.T @ response)
        self._left = response - terms[:, picked] @ self._coefficients
        self._variance = self._left @ self._left / max(len(scores) - len(picked), 1)
        self._weights = solve_triangular(self._lower, self._left, lower=True, trans="T")

    @property
    def coefficients(self) -> Array:
        """Of the chosen candidates."""
        return self._coefficients[1:]

    def predict(self, cross: Array, terms: Array) -> Array:
        """Scores of new samples, from their (m, r) covariances with the old and their (chosen, r) terms."""
        return self._coefficients[0] + self.coefficients @ terms + self._weights @ cross

    def contrasts(self, cross: Array, terms: Array, prior: Array, by_chance: Array | float = 1) -> tuple[Array, Array]:
        """The posterior means and the errors of r contrasts of scores, with (r,) prior variances.

        An error's square is the posterior variance, which holds if the prior does, plus the jackknife's, which does
        not need it. `by_chance` is each sample's finite population correction.
        """
        whitened = self._whiten(cross)
        unexplained = solve_triangular(self._triangle, np.vstack([0 * prior, terms]), trans="T")
        unexplained -= self._basis.T @ whitened
        variance = (prior - (whitened**2).sum(axis=0)).clip(0) + (unexplained**2).sum(axis=0)
        influence = solve_triangular(self._lower, whitened + self._basis @ unexplained, lower=True, trans="T")
        jackknife = (by_chance * self.left_out**2) @ influence**2
        values, errors = (
            self.coefficients @ terms + self._weights @ cross,
            np.sqrt(self._variance * variance + jackknife),
        )
        return values * (np.abs(values) > self._rounding), errors * (errors > self._rounding)

    @cached_property
    def left_out(self) -> Array:
        """Each sample's residual from the fit without it."""
        root = lapack.dtrtri(self._lower, lower=1)[0]
        precision = (root**2).sum(axis=0) - ((self._basis.T @ root) ** 2).sum(axis=0)
        return self._weights / np.maximum(precision, 1e-12)

    def _whiten(self, columns: Array) -> Array:
        return solve_triangular(self._lower, columns, lower=True, check_finite=False)


def _root(covariance: Array) -> Array:
    return cholesky(covariance + np.diag(_JITTER * np.diag(covariance)), lower=True, check_finite=False)


def _forward_selection(terms: Array, response: Array) -> list[int]:
    """The first term, then those that lower the squared error most. Of these, the first k that minimise
    (m / 2) log(error) + k log(candidates), the risk inflation criterion (Foster and George, 1994)."""
    m, count = terms.shape
    lengths, left = (terms**2).sum(axis=0), response.copy()
    room, fits, basis = lengths.copy(), response @ terms, np.empty((m // 3 + 1, m))
    picked: list[int] = []
    errors: list[float] = []
    criteria: list[float] = []
    for k in range(len(basis)):
        gains = np.where(room > 1e-9 * lengths, fits**2 / np.maximum(room, 1e-300), 0)
        if k and (not gains.any() or errors[-1] <= _ROUNDING * errors[0] or criteria[-1] > min(criteria) + _PATIENCE):
            break
        picked.append(int(gains.argmax()) if k else 0)
        new = terms[:, picked[-1]] - (basis[:k] @ terms[:, picked[-1]]) @ basis[:k]
        basis[k] = new / np.linalg.norm(new)
        overlaps, step = basis[k] @ terms, basis[k] @ left
        room, fits, left = room - overlaps**2, fits - step * overlaps, left - step * basis[k]
        errors.append(max(left @ left, 1e-300))
        criteria.append((m - k) / 2 * np.log(errors[-1] / errors[0] * m / (m - k)) + k * (np.log(count) + 1))
    return picked[: int(np.argmin(criteria)) + 1]
