"""The prior on a model's scores: a covariance that is a product over parts, so that its effects have closed forms."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rle_cli.core import Array
from rle_cli.methods.kriging import likeliest
from rle_cli.methods.removal.effects import Rates

# The prior's standard deviations: of a part's log reach, and of all the tilts together.
_REACH_SPREAD, _TILT_SPREAD = 1.0, 0.5
_UNRELATED = 50.0  # a reach at which two different sets have no covariance


@dataclass(frozen=True)
class ProductKernel:
    """k(s, t) = size · Πᵢ exp(tiltᵢ (sᵢ + tᵢ) − reachᵢ [sᵢ ≠ tᵢ]), for signs of +1 (present) and −1.

    A part's reach says how far its removal changes what the others do. Its tilt says how much more the score
    varies with it than without, as it does where the part keeps a classifier from saturating.
    """

    log_size: float
    reach: Array
    tilt: Array

    def __call__(self, first: Array, second: Array) -> Array:
        exponent = (first * self.reach / 2) @ second.T
        exponent += (first @ self.tilt + self.log_size - self.reach.sum() / 2)[:, None]
        exponent += second @ self.tilt
        return np.exp(exponent, out=exponent)

    def variances(self, signs: Array) -> Array:
        return np.exp(self.log_size + 2 * signs @ self.tilt)

    def effects(self, signs: Array, members: Array, rates: Rates) -> tuple[Array, Array]:
        """The (m, r) covariances of the samples with the effects of (r, order) `members`, and those effects' own."""
        both, neither, one = np.exp([2 * self.tilt, -2 * self.tilt, -self.reach])
        present, absent = np.where(signs > 0, both, one), np.where(signs > 0, one, neither)
        cross, prior = np.zeros((len(signs), len(members))), np.zeros(len(members))
        for chance, weight in zip(rates.chances, rates.weights, strict=True):
            cross += weight * self._differenced(chance * present + (1 - chance) * absent, present - absent, members)
            other = rates.chances[:, None]
            means = chance * (other * both + (1 - other) * one) + (1 - chance) * (other * one + (1 - other) * neither)
            prior += weight * rates.weights @ self._differenced(means, both + neither - 2 * one, members)
        return cross, prior

    def _differenced(self, means: Array, differences: Array, members: Array) -> Array:
        """Each row's product of means, with the members' means replaced by their differences."""
        product, ratios = np.exp(self.log_size + np.log(means).sum(axis=1))[:, None], differences / means
        for column in members.T:
            product = product * ratios[:, column]
        return product


@dataclass(frozen=True)
class Prior:
    smooth: ProductKernel
    rough: ProductKernel  # what no other set tells of: a random model's noise, or a fixed one's quirks
    additive: float  # the variance of each sign's own coefficient

    def covariance(self, signs: Array) -> Array:
        return self.smooth(signs, signs) + self.additive * signs @ signs.T + np.diag(self.rough.variances(signs))


def likeliest_prior(signs: Array, scores: Array) -> Prior:
    n, centre, overlaps = signs.shape[1], signs.mean(axis=0), signs @ signs.T
    tilt_spread = _TILT_SPREAD / np.sqrt(n)

    def prior(settings: Array) -> Prior:
        reach, tilt, (additive, rough) = np.exp(settings[:n]), tilt_spread * settings[n:-2], settings[-2:]
        size = -2 * centre @ tilt
        kernels = ProductKernel(size, reach, tilt), ProductKernel(size + rough, np.full(n, _UNRELATED), tilt)
        return Prior(*kernels, np.exp(additive) / n)

    def covariance(settings: Array) -> tuple[Array, Callable[[Array], Array]]:
        tried = prior(settings)
        smooth, rough = tried.smooth(signs, signs), tried.rough.variances(signs)

        def gradient(by_cell: Array) -> Array:
            weighed, by_rough = by_cell * smooth, np.diag(by_cell) * rough
            by_reach = tried.smooth.reach * (((weighed @ signs) * signs).sum(axis=0) - weighed.sum()) / 2
            by_tilt = 2 * tilt_spread * (weighed.sum(axis=1) + by_rough) @ (signs - centre)
            return np.hstack([by_reach, by_tilt, tried.additive * np.vdot(by_cell, overlaps), by_rough.sum()])

        return smooth + tried.additive * overlaps + np.diag(rough), gradient

    start = np.hstack([np.full(n, np.log(2 / n)), np.zeros(n), -1, -4])
    precision = np.diag(np.hstack([np.full(n, _REACH_SPREAD**-2), np.ones(n), 0, 0]))
    precision[:n, :n] -= _REACH_SPREAD**-2 / n  # the reaches' mean is free
    bounds = [(-14, 2)] * n + [(-6, 6)] * n + [(-12, 12), (-14, 6)]
    return prior(likeliest(covariance, scores, start, bounds, precision))
