"""Fitting a proxy to scored coalitions, and reading effects off it."""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from scipy.special import comb

from rle_cli.core import Array
from rle_cli.estimators.coalitions import as_signs
from rle_cli.estimators.effects import Presence, subsets
from rle_cli.estimators.enumeration import Enumeration
from rle_cli.estimators.kriging import Kriging
from rle_cli.estimators.proxy.kernel import fit_prior
from rle_cli.estimators.proxy.logistic import LogisticTrend
from rle_cli.estimators.proxy.tuning import TUNING

# A random model's noise is in the posterior variance already. The whole jackknife would count it a second time.
_RANDOM_JACKKNIFE_SHARE = 0.5


class Proxy(Protocol):
    """A stand-in for the model on every coalition."""

    @property
    def left_out_residuals(self) -> Array:
        """(m,) each sample's residual from the fit without it."""

    @property
    def involvement(self) -> Array:
        """(n,) ranks the parts by how likely they are to interact."""

    def predict(self, coalitions: Array) -> Array:
        """(k, n) coalitions -> (k,) scores."""

    def effects(self, members: Array, presence: Presence) -> tuple[Array, Array]:
        """The (r,) effects of (r, order) `members`, and their (r,) standard errors."""


def fit_proxy(
    coalitions: Array,
    scores: Array,
    is_random: bool = False,
    probabilities: Array | None = None,
) -> Proxy:
    """The proxy for (m, n) coalitions and their (m,) scores. A fixed model's coalitions must be distinct.

    If the scores are means of (m, references) `probabilities`, giving those allows a logistic trend.
    """
    m, n = coalitions.shape
    if m == 2**n and not is_random:
        return Enumeration(coalitions, scores)
    # Samples are dealt among the fits two at a time, since the next may be a sample's complement.
    n_fits = math.ceil(m / TUNING.samples_in_a_fit)
    fit_of_sample = np.arange(m) // 2 % n_fits
    fits = []
    for number in range(n_fits):
        rows = fit_of_sample == number
        trend = None
        if probabilities is not None:
            trend = _helpful_trend(coalitions[rows], probabilities[rows])
        fits.append(GaussianProxy(coalitions[rows], scores[rows], is_random, trend))
    return AveragedProxy(fits)


def _helpful_trend(coalitions: Array, probabilities: Array) -> LogisticTrend | None:
    trend = LogisticTrend(coalitions, probabilities)
    return trend if trend.helps else None


class GaussianProxy:
    """One Gaussian process with its chosen terms, fitted to whatever the trend leaves.

    For a random model the nugget is noise. For any other it belongs to the model, so the proxy passes through every
    sample.
    """

    def __init__(
        self,
        coalitions: Array,
        scores: Array,
        is_random: bool,
        trend: LogisticTrend | None = None,
        n_held_out: int = 0,
        n_drawn: int | None = None,
    ) -> None:
        """From (m, n) coalitions and their (m,) scores.

        The last `n_held_out` have no say in the terms, and only the first `n_drawn` have one in the hyperparameters.
        """
        n = coalitions.shape[1]
        self._signs = as_signs(coalitions)
        self._is_random = is_random
        self._trend = trend
        self._unsampled_share = _RANDOM_JACKKNIFE_SHARE if is_random else _unsampled_share(coalitions)
        if trend:
            # A coalition that was not sampled gets none of the optimism that the trend has about its own samples.
            scores = scores - trend.predict(coalitions) + self._unsampled_share * trend.optimism

        most = max(TUNING.hyperparameter_samples, TUNING.hyperparameter_samples_per_part * n)
        first = slice(min(most, n_drawn or most))
        self._prior = fit_prior(self._signs[first], scores[first])
        relevance = self._prior.smooth.relevance
        candidates = _candidate_terms(relevance, len(scores))
        covariance = self._prior.covariance(self._signs)
        self._kriging = Kriging(covariance, scores, _sign_products(coalitions, candidates), n_held_out)
        self._terms = candidates[self._kriging.chosen]
        self.left_out_residuals = self._kriging.left_out_residuals

        # The parts in a chosen pair or triple rank above all others.
        in_joint_term = self._terms[self._terms.sum(axis=1) > 1].any(axis=0)
        self.involvement = relevance / relevance.max() + np.where(in_joint_term, 1, 0)

    def predict(self, coalitions: Array) -> Array:
        """(k, n) coalitions -> (k,) scores."""
        signs = as_signs(coalitions)
        prior = self._prior
        covariances = prior.smooth(self._signs, signs) + prior.additive_variance * self._signs @ signs.T
        if not self._is_random:
            covariances += prior.nugget(self._signs, signs)
        scores = self._kriging.predict(covariances, _sign_products(coalitions, self._terms).T)
        if self._trend:
            scores = scores + self._trend.predict(coalitions)
        return scores

    def effects(self, members: Array, presence: Presence) -> tuple[Array, Array]:
        """The (r,) effects of (r, order) `members`, and their (r,) standard errors."""
        prior = self._prior
        covariances, variances = prior.smooth.effect_covariances(self._signs, members, presence)
        if not self._is_random:
            nugget_covariances, nugget_variances = prior.nugget.effect_covariances(self._signs, members, presence)
            covariances = covariances + nugget_covariances
            variances = variances + nugget_variances
        if members.shape[1] == 1:  # the additive process has no interactions; a part's effect is twice its coefficient
            covariances = covariances + 2 * prior.additive_variance * self._signs[:, members[:, 0]]
            variances = variances + 4 * prior.additive_variance
        in_terms = presence.effects_in_products(self._terms, members)
        values, errors = self._kriging.contrasts(covariances, in_terms, variances, self._unsampled_share)
        if self._trend:
            values = values + self._trend.effects(members, presence)
        return values, errors


class AveragedProxy:
    """The weighted mean of proxies that share no samples."""

    def __init__(self, proxies: Sequence[Proxy], weights: Sequence[float] | None = None) -> None:
        self._proxies = proxies
        sizes = np.ones(len(proxies)) if weights is None else np.array(weights)
        self._shares = sizes / sizes.sum()
        self.left_out_residuals = np.concatenate([proxy.left_out_residuals for proxy in proxies])
        self.involvement = self._shares @ [proxy.involvement for proxy in proxies]

    def predict(self, coalitions: Array) -> Array:
        """(k, n) coalitions -> (k,) scores."""
        return self._shares @ [proxy.predict(coalitions) for proxy in self._proxies]

    def effects(self, members: Array, presence: Presence) -> tuple[Array, Array]:
        """The (r,) mean effects and their errors. With correlation ρ, the variance is (1 − ρ) Σ w²e² + ρ (Σ we)²."""
        by_proxy = np.array([proxy.effects(members, presence) for proxy in self._proxies])  # (proxies, 2, r)
        values, errors = by_proxy.swapaxes(0, 1)
        rho = TUNING.error_correlation
        variances = (1 - rho) * self._shares**2 @ errors**2 + rho * (self._shares @ errors) ** 2
        return self._shares @ values, np.sqrt(variances)


def _unsampled_share(coalitions: Array) -> Array:
    """(m,) for each sample, the share of all coalitions of its size that were not sampled."""
    sizes = coalitions.sum(axis=1)
    return 1 - np.bincount(sizes)[sizes] / comb(coalitions.shape[1], sizes)


def _candidate_terms(relevance: Array, n_samples: int) -> Array:
    """(k, n) the parts in each term: every part alone, and the pairs and triples of the largest (n,) relevance."""
    single_parts = np.eye(len(relevance), dtype=bool)
    if n_samples < TUNING.samples_for_joint_terms:
        return single_parts
    leading = np.argsort(-relevance, kind="stable")[: TUNING.candidate_parts]
    terms: list[Array] = [single_parts]
    for order in (2, 3):
        members = subsets(leading, order)
        best = np.argsort(-relevance[members].prod(axis=1), kind="stable")[: TUNING.candidates_per_order]
        terms.append(np.asarray(single_parts[members[best]].any(axis=1)))
    return np.vstack(terms)


def _sign_products(coalitions: Array, terms: Array) -> Array:
    """(m, k) the product of each of the (k, n) terms' signs: −1 if an odd number of its parts are masked."""
    n_masked = (~coalitions).astype(np.float32) @ terms.T.astype(np.float32)
    return 1 - 2 * (n_masked % 2)
