"""The prior on a model's scores: a covariance that is a product over parts, so that its effects have closed forms."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rle_cli.core import Array
from rle_cli.estimators.effects import Presence
from rle_cli.estimators.kriging import fit_hyperparameters
from rle_cli.estimators.proxy.tuning import TUNING

_UNRELATED = 50.0  # a relevance at which two different coalitions have no covariance


@dataclass(frozen=True)
class ProductKernel:
    """k(s, t) = scale · Πᵢ exp(tiltᵢ (sᵢ + tᵢ) − relevanceᵢ [sᵢ ≠ tᵢ]), for signs of +1 (present) and −1 (masked).

    A part's relevance, an inverse length scale, says how far masking it changes what the others do. Its tilt says how
    much more the score varies with it than without, as it does where the part keeps a classifier from saturating.
    """

    log_scale: float
    relevance: Array  # (n,)
    tilt: Array  # (n,)

    def __call__(self, first: Array, second: Array) -> Array:
        """(m, n) and (k, n) signs -> (m, k) covariances. It uses [sᵢ ≠ tᵢ] = (1 − sᵢtᵢ) / 2."""
        exponent = (first * self.relevance / 2) @ second.T
        exponent += (first @ self.tilt + self.log_scale - self.relevance.sum() / 2)[:, None]
        exponent += second @ self.tilt
        return np.exp(exponent, out=exponent)

    def variances(self, signs: Array) -> Array:
        """(m, n) signs -> (m,) k(s, s)."""
        return np.exp(self.log_scale + 2 * signs @ self.tilt)

    def effect_covariances(self, signs: Array, members: Array, presence: Presence) -> tuple[Array, Array]:
        """The (m, r) covariances of (m, n) samples with the effects of (r, order) `members`, and their (r,) variances.

        An effect is linear in the scores. So in the product, a member's factor becomes its difference between present
        and masked, and any other part's factor becomes its mean.
        """
        # A part's factor if both coalitions have it, if neither has, and if just one has.
        both, neither, one = np.exp([2 * self.tilt, -2 * self.tilt, -self.relevance])
        if_present = np.where(signs > 0, both, one)
        if_masked = np.where(signs > 0, one, neither)
        # The same, where the first coalition too is drawn at one of the chances: (nodes, n).
        chances = presence.chances[:, None]
        mean_if_present = chances * both + (1 - chances) * one
        mean_if_masked = chances * one + (1 - chances) * neither

        covariances = np.zeros((len(signs), len(members)))
        variances = np.zeros(len(members))
        for chance, weight in zip(presence.chances, presence.weights, strict=True):
            means = chance * if_present + (1 - chance) * if_masked
            covariances += weight * self._products(means, if_present - if_masked, members)
            double_means = chance * mean_if_present + (1 - chance) * mean_if_masked
            variances += weight * presence.weights @ self._products(double_means, both + neither - 2 * one, members)
        return covariances, variances

    def _products(self, means: Array, differences: Array, members: Array) -> Array:
        """(k, r) each row's product of (k, n) means, with the members' means replaced by their differences."""
        products = np.exp(self.log_scale + np.log(means).sum(axis=1))[:, None]
        ratios = differences / means
        for parts in members.T:
            products = products * ratios[:, parts]
        return products


@dataclass(frozen=True)
class Prior:
    """The whole covariance: a smooth process, an additive one, and a nugget."""

    smooth: ProductKernel
    nugget: ProductKernel  # what no other coalition tells of: a random model's noise, or a fixed one's quirks
    additive_variance: float  # of each sign's own coefficient

    def covariance(self, signs: Array) -> Array:
        """(m, n) signs -> the samples' (m, m) covariance."""
        additive = self.additive_variance * signs @ signs.T
        return self.smooth(signs, signs) + additive + np.diag(self.nugget.variances(signs))


def fit_prior(signs: Array, scores: Array) -> Prior:
    """The prior that best explains the (m,) scores of (m, n) signs.

    Its 2n + 2 hyperparameters are the log relevances, the tilts in units of their prior spread, and the log sizes of
    the additive process and of the nugget.
    """
    n = signs.shape[1]
    mean_signs = signs.mean(axis=0)
    overlaps = signs @ signs.T
    tilt_spread = TUNING.tilt_spread / np.sqrt(n)

    def prior_of(hyperparameters: Array) -> Prior:
        relevance = np.exp(hyperparameters[:n])
        tilt = tilt_spread * hyperparameters[n:-2]
        log_additive, log_nugget = hyperparameters[-2:]
        log_scale = -2 * mean_signs @ tilt  # the variance is 1 at the samples' centre
        return Prior(
            smooth=ProductKernel(log_scale, relevance, tilt),
            nugget=ProductKernel(log_scale + log_nugget, np.full(n, _UNRELATED), tilt),
            additive_variance=np.exp(log_additive) / n,
        )

    def covariance(hyperparameters: Array) -> tuple[Array, Callable[[Array], Array]]:
        prior = prior_of(hyperparameters)
        smooth = prior.smooth(signs, signs)
        nugget = prior.nugget.variances(signs)

        def chain_rule(gradient: Array) -> Array:
            by_smooth = gradient * smooth
            by_nugget = np.diag(gradient) * nugget
            agreements = ((by_smooth @ signs) * signs).sum(axis=0)
            by_relevance = prior.smooth.relevance * (agreements - by_smooth.sum()) / 2
            by_tilt = 2 * tilt_spread * (by_smooth.sum(axis=1) + by_nugget) @ (signs - mean_signs)
            by_additive = prior.additive_variance * np.vdot(gradient, overlaps)
            return np.hstack([by_relevance, by_tilt, by_additive, by_nugget.sum()])

        return smooth + prior.additive_variance * overlaps + np.diag(nugget), chain_rule

    return prior_of(fit_hyperparameters(covariance, scores, *_hyperprior(n)))


def _hyperprior(n: int) -> tuple[Array, Array, list[tuple[float, float]]]:
    """The hyperparameters' (2n + 2,) prior mean, where the search starts, their precision matrix, and their bounds."""
    # At a relevance of 2 / n, two coalitions that differ in half their parts have the correlation 1 / e.
    mean = np.hstack([np.full(n, np.log(2 / n)), np.zeros(n), -1, -4])
    relevance_precision = TUNING.relevance_spread**-2
    precision = np.diag(np.hstack([np.full(n, relevance_precision), np.ones(n), 0, 0]))
    precision[:n, :n] -= relevance_precision / n  # the relevances' mean is free
    bounds: list[tuple[float, float]] = [(-14, 2)] * n
    bounds += [(-6, 6)] * n
    bounds += [(-12, 12), (-14, 6)]
    return mean, precision, bounds
