"""Bayesian linear regression, with the prior's variance and the noise that make the data likeliest.

    response = terms · θ + free terms · β + noise,    θ ~ N(0, σ²/λ),    noise ~ N(0, σ² / weight),

and a flat prior on β. λ and σ² maximise the restricted likelihood (REML; Patterson and Thompson, 1971).
"""

from functools import cached_property

import numpy as np
from scipy.linalg import cholesky, eigh, solve_triangular

from rle_cli.core import Array

# As multiples of the terms' mean eigenvalue. It ends where the terms are a tenth of the noise: few samples often look
# likeliest with no terms at all, and such a prior would give every coefficient 0 with no error.
_PENALTY_GRID = np.geomspace(1e-5, 10, 37)
_ROUNDING = 1e-10  # of the largest eigenvalue, or of the response's sum of squares


class BayesianFit:
    """The posterior of k = p + q coefficients: those of the p terms, and then those of the q free terms."""

    def __init__(self, terms: Array, free_terms: Array, response: Array, weights: Array) -> None:
        """From (m, p) terms, (m, q) free terms, an (m,) response and its (m,) weights."""
        self._root_weights = np.sqrt(weights)
        self._terms = terms * self._root_weights[:, None]
        self._free_terms = free_terms * self._root_weights[:, None]
        self._response = response * self._root_weights

        # All that the free terms can explain is taken out first, and takes its degrees of freedom with it.
        self._free_basis, free_eigenvalues = _column_basis(self._free_terms)
        self._freedom = max(len(response) - len(free_eigenvalues), 1)
        left_terms = self._without_free(self._terms)
        self._basis, eigenvalues = _column_basis(left_terms)
        left_response = self._without_free(self._response)
        total = max(left_response @ left_response, _ROUNDING * (self._response @ self._response), 1e-300)

        # With d the eigenvalues, −2 log likelihood = freedom · log(penalised squares) + Σ log(1 + d/λ) + constants.
        penalties = _PENALTY_GRID * (eigenvalues.sum() / self._freedom or 1)
        shares = eigenvalues / (eigenvalues + penalties[:, None])
        squares = np.maximum(total - shares @ (self._basis.T @ left_response) ** 2, _ROUNDING * total)
        deviances = self._freedom * np.log(squares / total) - np.log1p(-shares).sum(axis=1)
        best = deviances.argmin()
        self._penalty = penalties[best]
        self._shares = shares[best]  # how much of each direction of the data the terms take up
        self.noise_variance = float(squares[best] / self._freedom)

        # The log of how much likelier the response is with the terms than without them.
        self.evidence = float(-deviances[best] / 2)
        # For comparing fits of one response that differ in their weights.
        constants = self._freedom * np.log(total) + np.log(free_eigenvalues).sum() - np.log(weights).sum()
        self.log_likelihood = self.evidence - float(constants / 2)

    @property
    def prior_variance(self) -> float:
        """Of each of the p terms' coefficients."""
        return self.noise_variance / self._penalty

    @property
    def leverage(self) -> Array:
        """(m,) how much of each sample's prediction comes from the sample itself, from 0 to 1."""
        return (self._free_basis**2).sum(axis=1) + self._basis**2 @ self._shares

    @cached_property
    def coefficients(self) -> Array:
        """(k,) the posterior mean."""
        penalised = self._terms.T @ self._residuals(self._response) / self._penalty
        free = np.linalg.lstsq(self._free_terms, self._response - self._terms @ penalised, rcond=1e-5)[0]
        return np.concatenate([penalised, free])

    def stderr(self, contrasts: Array) -> Array:
        """(r,) the posterior standard deviations of `contrasts @ coefficients`, for (r, k) contrasts."""
        whitened = solve_triangular(self._precision_root, contrasts.T, lower=True)
        return np.sqrt(self.noise_variance * (whitened**2).sum(axis=0))

    def covariance(self, contrasts: Array) -> Array:
        """(r, r) the posterior covariance of the same."""
        whitened = solve_triangular(self._precision_root, contrasts.T, lower=True)
        return self.noise_variance * whitened.T @ whitened

    def left_out_residuals(self) -> Array:
        """(m,) each response less its prediction by the other samples: residual / (1 − leverage)."""
        return self._residuals(self._response) / np.maximum(1 - self.leverage, 1e-6) / self._root_weights

    def score_tests(self, candidates: Array) -> Array:
        """(r,) for each of (m, r) candidates, how many errors from zero it would be as one more free term.

        That is xᵀC⁻¹y / √(xᵀC⁻¹x), with C the response's covariance under this fit.
        """
        weighted = candidates * self._root_weights[:, None]
        left = self._residuals(weighted)
        information = (weighted * left).sum(axis=0)
        is_new = information > 1e-6 * (weighted**2).sum(axis=0)  # and no sum of the free terms
        return np.where(is_new, self._response @ left, 0) / np.sqrt(self.noise_variance * information.clip(1e-300))

    @cached_property
    def _precision_root(self) -> Array:
        """(k, k) L, where LLᵀ / σ² is the posterior's precision."""
        all_terms = np.hstack([self._terms, self._free_terms])
        gram = all_terms.T @ all_terms
        penalties = 1e-9 * np.diag(gram) + 1e-100  # free terms may repeat each other
        penalties[: self._terms.shape[1]] += self._penalty
        return cholesky(gram + np.diag(penalties), lower=True)

    def _without_free(self, values: Array) -> Array:
        return values - self._free_basis @ (self._free_basis.T @ values)

    def _residuals(self, values: Array) -> Array:
        """What the fit would leave of (m,) or (m, r) weighted values, if they were its response."""
        left = self._without_free(values)
        return left - (self._basis * self._shares) @ (self._basis.T @ left)


def _column_basis(matrix: Array) -> tuple[Array, Array]:
    """An orthonormal (m, r) basis of an (m, p) matrix's columns, and its (r,) squared singular values.

    They come from the smaller of its two Gram matrices, which is several times as quick as an SVD.
    """
    if not matrix.any():
        return np.empty((len(matrix), 0)), np.empty(0)
    is_wide = matrix.shape[0] <= matrix.shape[1]
    eigenvalues, vectors = eigh(matrix @ matrix.T if is_wide else matrix.T @ matrix, driver="evd")
    is_real = eigenvalues > _ROUNDING * eigenvalues[-1]
    eigenvalues = eigenvalues[is_real]
    if is_wide:
        return vectors[:, is_real], eigenvalues
    return matrix @ vectors[:, is_real] / np.sqrt(eigenvalues), eigenvalues
