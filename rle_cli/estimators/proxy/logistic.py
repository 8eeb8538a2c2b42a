"""A trend for a classifier's probability: additive in log-odds on each reference, and averaged over the references.

The sigmoid is written as a sum of sines, σ(u) = ½ + ∫ sin(ωu) / sinh(πω) dω over ω > 0. The sine of a sum over
parts is the imaginary part of a product over parts, so the trend too has exact effects.
"""

import numpy as np
from scipy.special import expit, logit

from rle_cli.core import Array
from rle_cli.estimators.effects import Presence
from rle_cli.estimators.proxy.tuning import TUNING
from rle_cli.estimators.regression.least_squares import least_squares

_NEAREST_TO_CERTAIN = 1e-12  # keeps log-odds finite
_CLIPPED_ROOT_WEIGHT = 1e-3  # a clipped probability's log-odds are not known, so it hardly counts
# The error of the sum of sines. It is a share of the probabilities' range, or it would swamp a saturated row's values.
_PRECISION = 1e-6
_BEST_PRECISION = 1e-14  # what float64 allows


def clipped_probabilities(probabilities: Array) -> Array:
    """The same shape, moved just far enough from 0 and 1 to have finite log-odds."""
    return probabilities.clip(_NEAREST_TO_CERTAIN, 1 - _NEAREST_TO_CERTAIN)


class LogisticTrend:
    """The mean over references of σ(level + Σ slopeᵢ xᵢ), where xᵢ is 1 for a present part."""

    def __init__(self, coalitions: Array, probabilities: Array) -> None:
        """Fit (m, n) coalitions' (m, references) probabilities."""
        terms = np.column_stack([np.ones(len(coalitions)), coalitions])
        coefficients, left_out_log_odds = _fit_log_odds(terms, probabilities)
        self._levels = coefficients[0]  # (references,)
        self._slopes = coefficients[1:]  # (n, references)

        scores = probabilities.mean(axis=1)
        left_out = expit(left_out_log_odds).mean(axis=1)
        # (m,) how much nearer each sample's prediction is for having been in the fit.
        self.optimism = expit(terms @ coefficients).mean(axis=1) - left_out
        line_error = least_squares(terms, scores).left_out_residuals.var()
        beats_a_line = np.var(scores - left_out) < TUNING.trend_error_share * line_error
        self.helps = bool(beats_a_line and np.ptp(scores) > 1e3 * _BEST_PRECISION)

        # The sum is within e⁻ᵈ of the sigmoid if it runs to ω = d / π, and its period is d more than the largest |u|.
        d = -np.log(max(_PRECISION * np.ptp(scores), _BEST_PRECISION))
        largest_log_odds = np.abs(coefficients).sum(axis=0).max()
        step = 2 * np.pi / (largest_log_odds + d)
        self._frequencies = np.arange(step / 2, d / np.pi, step)
        self._amplitudes = step / np.sinh(np.pi * self._frequencies) / probabilities.shape[1]

    def predict(self, coalitions: Array) -> Array:
        """(m, n) coalitions -> (m,) probabilities."""
        log_odds = self._levels + coalitions @ self._slopes
        return 0.5 + np.sin(log_odds[..., None] * self._frequencies).sum(axis=1) @ self._amplitudes

    def effects(self, members: Array, presence: Presence) -> Array:
        """The (r,) effects of (r, 1) single parts or (r, 2) pairs.

        A wave is one reference at one frequency. In it a part has the factor e^(iω·slope) if present, and 1 if masked.
        """
        n_parts = len(self._slopes)
        factors = np.exp(1j * self._slopes[..., None] * self._frequencies).reshape(n_parts, -1)  # (n, waves)
        differences = factors - 1
        amplitudes = (self._amplitudes * np.exp(1j * self._levels[:, None] * self._frequencies)).ravel()
        effects: Array = np.zeros(len(members))
        for chance, weight in zip(presence.chances, presence.weights, strict=True):
            means = 1 + chance * differences
            ratios = differences / means
            by_wave = ratios * amplitudes * means.prod(axis=0)
            if members.shape[1] == 1:
                sums = by_wave.sum(axis=1)[members[:, 0]]
            else:
                sums = (by_wave @ ratios.T)[members[:, 0], members[:, 1]]
            effects += weight * sums.imag
        return effects


def _fit_log_odds(terms: Array, probabilities: Array) -> tuple[Array, Array]:
    """Weighted least squares for each reference: (p, references) coefficients and (m, references) left-out log-odds."""
    clipped = clipped_probabilities(probabilities)
    log_odds = logit(clipped)
    # A sample counts by the sigmoid's slope, as in logistic regression.
    slopes = clipped * (1 - clipped)
    root_weights = np.sqrt(slopes / slopes.mean(axis=0) + TUNING.saturated_weight)
    root_weights[clipped != probabilities] *= _CLIPPED_ROOT_WEIGHT
    fits = [
        least_squares(terms * roots[:, None], roots * response)
        for roots, response in zip(root_weights.T, log_odds.T, strict=True)
    ]
    coefficients = np.column_stack([fit.coefficients for fit in fits])
    residuals = np.column_stack([fit.left_out_residuals for fit in fits]) / root_weights
    return coefficients, log_odds - residuals
