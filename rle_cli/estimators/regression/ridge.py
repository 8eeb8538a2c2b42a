"""Ridge regression, with the penalties that make the data likeliest (empirical Bayes)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, cholesky, lapack

from rle_cli.core import Array

_ROWS_AT_ONCE = 4096  # bounds the memory of the centred copy of the terms
_PENALTY_RANGE = (1e-5, 1e5)  # keeps the penalised Gram matrix invertible and finite


@dataclass(frozen=True)
class RidgeSolution:
    """The fit at one set of penalties."""

    coefficients: Array  # (p,)
    inverse_root: Array  # (p, p) triangular R, where RᵀR is the inverse of the penalised Gram matrix
    freedom: Array  # (p,) how much of each coefficient comes from the data, from 0 to 1
    noise_variance: float

    def updated_penalties(self, groups: Array) -> Array:
        """(groups,) penalties, nearer to the likeliest ones. `groups` is (p,) each term's group.

        MacKay's update: penalty = noise variance × Σ freedom / Σ coefficients², over a group's terms.
        """
        freedom = np.bincount(groups, self.freedom)
        squares = np.bincount(groups, self.coefficients**2)
        return np.clip(self.noise_variance * freedom / (squares + 1e-300), *_PENALTY_RANGE)


class Ridge:
    """Weighted ridge regression with a free level. The Gram matrix is made once, and serves any penalties."""

    def __init__(self, terms: Array, response: Array, weights: Array) -> None:
        """From (m, p) terms, an (m,) response and (m,) weights."""
        self._terms = terms
        self._weights = weights
        self._term_means = np.einsum("i,ij->j", weights, terms) / weights.sum()
        self._level = float(np.average(response, weights=weights))
        self._centred_response = response - self._level

        n_terms = terms.shape[1]
        self._gram = np.zeros((n_terms, n_terms))
        self._moments = np.zeros(n_terms)
        for rows, centred in self._centred_chunks():
            self._moments += (weights * self._centred_response)[rows] @ centred
            centred *= np.sqrt(weights[rows, None])
            self._gram += centred.T @ centred

    def solve(self, penalties: Array) -> RidgeSolution:
        """β = (XᵀWX + diag(penalties))⁻¹ XᵀWy, for (p,) penalties."""
        lower = cholesky((self._gram + np.diag(penalties)).T, lower=True, overwrite_a=True, check_finite=False)
        inverse_root = lapack.dtrtri(lower, lower=1, overwrite_c=1)[0]
        coefficients = inverse_root.T @ (inverse_root @ self._moments)
        freedom = 1 - penalties * np.einsum("ij,ij->j", inverse_root, inverse_root)

        total_squares = self._weights @ self._centred_response**2
        residual_squares = total_squares - coefficients @ (self._moments + penalties * coefficients)
        residual_freedom = len(self._terms) - 1 - freedom.sum()
        noise_variance = max(residual_squares, 0) / max(residual_freedom, 1)
        return RidgeSolution(coefficients, inverse_root, freedom, noise_variance)

    def predict(self, solution: RidgeSolution, terms: Array) -> Array:
        """(k, p) terms -> (k,) predictions."""
        sums = np.einsum("ij,j->i", terms, solution.coefficients)  # unlike @, this makes no float64 copy of the terms
        return sums + self._level - self._term_means @ solution.coefficients

    def left_out_predictions(self, solution: RidgeSolution) -> Array:
        """(m,) each sample's prediction by the fit without it: y − residual / (1 − leverage)."""
        leverage = self._weights / self._weights.sum()
        for rows, centred in self._centred_chunks():
            whitened = blas.dtrmm(1.0, solution.inverse_root, centred.T, lower=1, overwrite_b=1)
            leverage[rows] += self._weights[rows] * np.einsum("ij,ij->j", whitened, whitened)
        response = self._centred_response + self._level
        residuals = response - self.predict(solution, self._terms)
        return response - residuals / np.maximum(1 - leverage, 1e-6)

    def stderr(self, solution: RidgeSolution, left_out_predictions: Array, contrasts: Array) -> Array:
        """(r,) errors of `coefficients @ contrasts`, for (p, r) contrasts.

        They are the jackknife's, √Σ (wₛ eₛ)² with wₛ a sample's weight in the estimate and eₛ its left-out residual,
        which holds under uneven noise.
        """
        influence = solution.inverse_root.T @ (solution.inverse_root @ contrasts)
        weighted_residuals = self._weights * (self._centred_response + self._level - left_out_predictions)
        variance = np.zeros(contrasts.shape[1])
        for rows, centred in self._centred_chunks():
            variance += weighted_residuals[rows] ** 2 @ (centred @ influence) ** 2
        return np.sqrt(variance)

    def _centred_chunks(self) -> Iterator[tuple[slice, Array]]:
        for start in range(0, len(self._terms), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            yield rows, self._terms[rows] - self._term_means
