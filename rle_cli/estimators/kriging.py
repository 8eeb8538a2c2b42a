"""Gaussian-process regression with a few unpenalised terms (Rasmussen and Williams, 2006, sections 2.7 and 5.4).

    scores = level + terms · coefficients + a Gaussian process with the covariance σ² K.

K is given, or tuned by `fit_hyperparameters`. σ² is estimated from the scores. With K = L Lᵀ, multiplying by L⁻¹
("whitening") turns this into ordinary least squares.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from scipy.linalg import cholesky, lapack, qr, solve_triangular
from scipy.optimize import minimize
from scipy.special import ndtri, stdtrit

from rle_cli.core import Array
from rle_cli.estimators.regression.selection import forward_selection

# (h,) hyperparameters -> the (m, m) covariance K, and the chain rule from an (m, m) gradient in K to one in them.
Covariance = Callable[[Array], tuple[Array, Callable[[Array], Array]]]

# Each evaluation of the likelihood factorises K, so the search is kept short. A judgement.
_SEARCH_OPTIONS = {"maxfun": 30, "ftol": 1e-5}
_LEAST_FREEDOM = 4  # the jackknife is only a part of an error, so it may widen that by 42% at most
_JITTER = 1e-10  # of the diagonal, so that a singular covariance can still be factorised
_ROUNDING = 1e-10  # of the scores' range: anything smaller is reported as 0


def fit_hyperparameters(
    covariance: Covariance,
    scores: Array,
    prior_mean: Array,
    prior_precision: Array,
    bounds: Sequence[tuple[float, float]],
) -> Array:
    """The (h,) hyperparameters of highest posterior density for (m,) scores y, under a normal prior.

    The level is not penalised, so the likelihood is the restricted one (REML). With P = K⁻¹ − K⁻¹11ᵀK⁻¹ / 1ᵀK⁻¹1
    and σ² = yᵀPy / (m − 1), the deviance is (m − 1) log σ² + log |K| + log 1ᵀK⁻¹1. Its gradient in K is
    P − Py (Py)ᵀ / σ².
    """
    centred = scores - scores.mean()
    freedom = len(scores) - 1

    def loss_and_gradient(hyperparameters: Array) -> tuple[float, Array]:
        matrix, chain_rule = covariance(hyperparameters)
        lower = _cholesky(matrix)
        log_determinant = 2 * np.log(np.diag(lower)).sum()
        half = lapack.dpotri(lower, lower=1, overwrite_c=1)[0]  # the lower triangle of K⁻¹
        inverse = half.T + half
        np.fill_diagonal(inverse, np.diag(half))
        column_sums = inverse.sum(axis=0)
        total = column_sums.sum()

        weights = inverse @ centred - column_sums * (column_sums @ centred / total)  # Py
        variance = max(weights @ centred / freedom, 1e-300)
        deviance = freedom * np.log(variance) + log_determinant + np.log(total)
        factors = np.array([column_sums, weights])
        inverse -= (factors.T / [total, variance]) @ factors
        gradient = chain_rule(inverse)

        offset = hyperparameters - prior_mean
        return (deviance + offset @ prior_precision @ offset) / 2, gradient / 2 + prior_precision @ offset

    return minimize(
        loss_and_gradient, prior_mean, jac=True, method="L-BFGS-B", bounds=bounds, options=_SEARCH_OPTIONS
    ).x


class Kriging:
    """A level, a Gaussian process, and those of some candidate terms that stand out from it."""

    def __init__(self, covariance: Array, scores: Array, candidates: Array, n_held_out: int = 0) -> None:
        """Fit (m,) scores with an (m, m) covariance, choosing among (m, k) candidates.

        The last `n_held_out` samples have no say in that choice, and should have had none in the covariance. Such
        a fit is for few samples, so its errors are also widened as Student's t asks.
        """
        self._n_held_out = n_held_out
        self._lower = _cholesky(covariance)
        self._rounding = _ROUNDING * np.ptp(scores)
        response = self._whiten(scores)
        terms = self._whiten(np.column_stack([np.ones(len(scores)), candidates]))

        # L is triangular, so the first whitened rows are those of a fit to the first samples alone.
        choosing = slice(len(scores) - n_held_out)
        selected = forward_selection(terms[choosing], response[choosing])  # the level comes first
        self.chosen = np.array(selected[1:], dtype=int) - 1  # (c,) indices among the candidates
        self._basis, self._triangle = qr(terms[:, selected], mode="economic")
        coefficients = solve_triangular(self._triangle, self._basis.T @ response)
        self._level = coefficients[0]
        self._coefficients = coefficients[1:]

        residuals = response - terms[:, selected] @ coefficients
        self._variance = residuals @ residuals / max(len(scores) - len(selected), 1)
        self._weights = solve_triangular(self._lower, residuals, lower=True, trans="T")

    def predict(self, cross_covariance: Array, terms: Array) -> Array:
        """(r,) scores of new samples, from their (m, r) covariances with the old and their (c, r) chosen terms."""
        return self._level + self._coefficients @ terms + self._weights @ cross_covariance

    def contrasts(
        self,
        cross_covariance: Array,
        terms: Array,
        prior_variance: Array,
        unsampled_share: Array | float = 1,
    ) -> tuple[Array, Array]:
        """The (r,) posterior means and (r,) errors of r linear contrasts of scores, in which the level cancels.

        A contrast is given by its (m, r) covariances with the samples, its (c, r) values of the chosen terms and its
        (r,) prior variance. An error's square is the posterior variance, which holds if the prior does, plus the
        jackknife's, which does not need it: Σ (1 − πₛ) (wₛ eₛ)² over the samples s. There wₛ is the sample's weight in
        the estimate, eₛ its left-out residual, and 1 − πₛ the (m,) `unsampled_share`, a finite population correction.
        """
        values = self._coefficients @ terms + self._weights @ cross_covariance

        whitened = self._whiten(cross_covariance)
        terms_with_level = np.vstack([np.zeros_like(prior_variance), terms])
        # What the process leaves of each contrast's terms; its square is the variance due to their coefficients.
        leftover = solve_triangular(self._triangle, terms_with_level, trans="T")
        leftover -= self._basis.T @ whitened
        process_variance = (prior_variance - (whitened**2).sum(axis=0)).clip(0)
        posterior_variance = self._variance * (process_variance + (leftover**2).sum(axis=0))

        sample_weights = solve_triangular(self._lower, whitened + self._basis @ leftover, lower=True, trans="T")
        jackknife_terms = (unsampled_share * self.left_out_residuals**2)[:, None] * sample_weights**2
        errors = np.sqrt(posterior_variance + jackknife_terms.sum(axis=0))
        if self._n_held_out:
            errors *= _student_widening(jackknife_terms)
        return self._without_rounding(values), self._without_rounding(errors)

    @cached_property
    def left_out_residuals(self) -> Array:
        """(m,) each sample's residual from the fit without it: (Py)ₛ / Pₛₛ, where P is K⁻¹ less the terms' part."""
        inverse_root = lapack.dtrtri(self._lower, lower=1)[0]
        diagonal = (inverse_root**2).sum(axis=0) - ((self._basis.T @ inverse_root) ** 2).sum(axis=0)
        return self._weights / np.maximum(diagonal, 1e-12)

    def _whiten(self, columns: Array) -> Array:
        return solve_triangular(self._lower, columns, lower=True, check_finite=False)

    def _without_rounding(self, numbers: Array) -> Array:
        return np.where(np.abs(numbers) <= self._rounding, 0.0, numbers)


def _student_widening(variance_terms: Array) -> Array:
    """(r,) the factor by which ± 1.96 errors covers 95%, if the variances are the sums of (m, r) squared terms.

    Where a few samples carry an error, it is unsure itself. Its degrees of freedom are (Σ v)² / Σ v² (Satterthwaite).
    """
    shares = variance_terms / np.maximum(variance_terms.sum(axis=0), 1e-300)
    freedom = 1 / np.maximum((shares**2).sum(axis=0), 1e-9)
    return stdtrit(np.maximum(freedom, _LEAST_FREEDOM), 0.975) / ndtri(0.975)


def _cholesky(covariance: Array) -> Array:
    jittered = covariance.copy()
    np.fill_diagonal(jittered, (1 + _JITTER) * np.diag(covariance))
    # The transpose is the same matrix, in the order that LAPACK works on without a copy.
    return cholesky(jittered.T, lower=True, overwrite_a=True, check_finite=False)
