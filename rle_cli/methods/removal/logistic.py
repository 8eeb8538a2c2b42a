"""A guess at a classifier's probability that a proxy may use: additive in log-odds on each reference.

The sigmoid is written as a sum of sines, σ(u) = ½ + ∫ sin(ωu) / sinh(πω) dω over ω > 0. The sine of a sum over
parts is the imaginary part of a product over parts, so the guess too has exact effects.
"""

import numpy as np
from scipy.special import expit, logit

from rle_cli.core import Array
from rle_cli.methods.regression import least_squares
from rle_cli.methods.removal.effects import Rates

_NEAREST_TO_CERTAIN = 1e-12
_LEAST_WEIGHT = 0.1
_MOST_LEFT = 0.8  # of a straight line's squared error; a guess that is no better only blurs a forest's steps
_PRECISION, _ROUNDING = 1e-6, 1e-14  # of the sum of sines: as a share of the probabilities' range, and at best


class LogisticGuess:
    def __init__(self, present: Array, probabilities: Array) -> None:
        """From (m, n) sets and their (m, references) probabilities."""
        chances = probabilities.clip(_NEAREST_TO_CERTAIN, 1 - _NEAREST_TO_CERTAIN)
        terms, log_odds, slopes = (
            np.column_stack([np.ones(len(present)), present]),
            logit(chances),
            chances * (1 - chances),
        )
        # A sample counts by the sigmoid's slope, as in logistic regression, and a saturated one still a little.
        roots = np.sqrt(slopes / slopes.mean(axis=0) + _LEAST_WEIGHT)
        roots *= np.where(chances == probabilities, 1, 1e-3)  # a clipped one's log-odds are not known
        fits = [least_squares(terms * root[:, None], root * own) for root, own in zip(roots.T, log_odds.T, strict=True)]
        fitted = np.column_stack([fit.coefficients for fit in fits])
        left_out = expit(log_odds - np.column_stack([fit.left_out for fit in fits]) / roots).mean(axis=1)
        # How much worse each sample is foretold by the fit without it.
        self.optimism, mean = expit(terms @ fitted).mean(axis=1) - left_out, probabilities.mean(axis=1)
        self.helps = bool(np.var(mean - left_out) < _MOST_LEFT * least_squares(terms, mean).left_out.var())
        self._levels, self._slopes = fitted[0], fitted[1:]
        self.helps &= bool(np.ptp(mean) > 1e3 * _ROUNDING)
        # The sum is within e⁻ᵈ of the sigmoid if it runs to d / π, and its period is d over the largest |u|.
        digits = -np.log(max(_PRECISION * np.ptp(mean), _ROUNDING))
        step = 2 * np.pi / (np.abs(fitted).sum(axis=0).max() + digits)
        self._frequencies = np.arange(step / 2, digits / np.pi, step)
        self._weights = step / np.sinh(np.pi * self._frequencies) / probabilities.shape[1]

    def __call__(self, present: Array) -> Array:
        sums = self._levels + present @ self._slopes
        return 0.5 + np.sin(sums[..., None] * self._frequencies).sum(axis=1) @ self._weights

    def effects(self, members: Array, rates: Rates) -> Array:
        """Of single parts or of pairs."""
        differences = np.exp(1j * self._slopes[..., None] * self._frequencies).reshape(len(self._slopes), -1) - 1
        sizes = (self._weights * np.exp(1j * self._levels[:, None] * self._frequencies)).ravel()
        total: Array = np.zeros(len(members))
        for chance, weight in zip(rates.chances, rates.weights, strict=True):
            means = 1 + chance * differences
            ratios = differences / means
            weighed = ratios * sizes * means.prod(axis=0)
            sums = weighed.sum(axis=1) if members.shape[1] == 1 else weighed @ ratios.T
            total += weight * sums[tuple(members.T)].imag
        return total
