"""The prior on a model's scores: a covariance that is a product over parts, so that its effects have closed forms."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from rle_cli.core import Array
from rle_cli.estimators.coalitions import as_signs
from rle_cli.estimators.effects import Presence
from rle_cli.estimators.kriging import fit_hyperparameters
from rle_cli.estimators.proxy.tuning import TUNING

_UNRELATED = 50.0  # a relevance at which two different coalitions have no covariance
_LEAST_FREEDOM = 0.1  # of the relevances; a stiffer prior would stall the search
_REMEMBERED_PRIORS = 32  # those of a few targets, in all their folds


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
        # Its mean and its difference over the second coalition, by whether the first lacks the part or has it.
        chances = presence.chances[:, None]
        means = np.array([chances * one + (1 - chances) * neither, chances * both + (1 - chances) * one])
        differences = np.array([one - neither, both - one])

        # A sample's product of means is (m, nodes). Its members' ratios depend only on which of them it has.
        is_present = signs > 0
        log_products = ~is_present @ np.log(means[0]).T + is_present @ np.log(means[1]).T
        products = presence.weights * np.exp(self.log_scale + log_products)
        ratios = differences[:, None] / means  # (2, nodes, n)
        order = members.shape[1]
        patterns = sum(is_present[:, parts].astype(np.int8) << bit for bit, parts in enumerate(members.T))  # (m, r)
        covariances = np.zeros((len(signs), len(members)))
        for pattern in range(2**order):
            factors = [ratios[pattern >> bit & 1][:, parts] for bit, parts in enumerate(members.T)]
            np.copyto(covariances, products @ np.prod(factors, axis=0), where=patterns == pattern)

        # For the variances the first coalition too is drawn at one of the chances: (nodes², n).
        double_means = (chances[:, None] * means[1] + (1 - chances[:, None]) * means[0]).reshape(-1, len(one))
        double_weights = np.outer(presence.weights, presence.weights).ravel()
        double_products = double_weights * np.exp(self.log_scale + np.log(double_means).sum(axis=1))
        double_ratios = (both + neither - 2 * one) / double_means
        return covariances, double_products @ np.prod([double_ratios[:, parts] for parts in members.T], axis=0)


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
    return _remembered_prior(np.ascontiguousarray(signs > 0).tobytes(), scores.astype(float).tobytes())


# The search is most of a fit's time, and a later fit of the same input often begins with the same samples.
@lru_cache(maxsize=_REMEMBERED_PRIORS)
def _remembered_prior(coalition_bytes: bytes, score_bytes: bytes) -> Prior:
    scores = np.frombuffer(score_bytes)
    signs = as_signs(np.frombuffer(coalition_bytes, dtype=bool).reshape(len(scores), -1))
    n = signs.shape[1]
    mean_signs = signs.mean(axis=0)
    overlaps = signs @ signs.T
    # With fewer samples than hyperparameters, a part's tilt can stand in for its own effect, which is then missed. So
    # the parts are held alike until the samples can tell them apart.
    freedom = min(len(scores) / (2 * n), 1) ** 2
    tilt_spread = freedom * TUNING.tilt_spread / np.sqrt(n)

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
            by_sample = by_smooth.sum(axis=1)
            agreements = ((by_smooth @ signs) * signs).sum(axis=0)
            by_relevance = prior.smooth.relevance * (agreements - by_sample.sum()) / 2
            by_tilt = 2 * tilt_spread * (by_sample + by_nugget) @ (signs - mean_signs)
            by_additive = prior.additive_variance * np.vdot(gradient, overlaps)
            return np.hstack([by_relevance, by_tilt, by_additive, by_nugget.sum()])

        matrix = prior.additive_variance * overlaps
        matrix += smooth
        np.fill_diagonal(matrix, np.diag(matrix) + nugget)
        return matrix, chain_rule

    return prior_of(fit_hyperparameters(covariance, scores, *_hyperprior(n, max(freedom, _LEAST_FREEDOM))))


def _hyperprior(n: int, freedom: float) -> tuple[Array, Array, list[tuple[float, float]]]:
    """The hyperparameters' (2n + 2,) prior mean, where the search starts, their precision matrix, and their bounds."""
    # At a relevance of 2 / n, two coalitions that differ in half their parts have the correlation 1 / e.
    mean = np.hstack([np.full(n, np.log(2 / n)), np.zeros(n), -1, -4])
    relevance_precision = (freedom * TUNING.relevance_spread) ** -2
    precision = np.diag(np.hstack([np.full(n, relevance_precision), np.ones(n), 0, 0]))
    precision[:n, :n] -= relevance_precision / n  # the relevances' mean is free
    bounds: list[tuple[float, float]] = [(-14, 2)] * n
    bounds += [(-6, 6)] * n
    bounds += [(-12, 12), (-14, 6)]
    return mean, precision, bounds
