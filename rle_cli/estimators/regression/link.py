"""The link: a rising curve from a linear predictor to the model's score, as in a single-index model.

A saturating model makes every two parts look as if they interact. Fitting the saturation itself leaves only real
pairs to the pair terms.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from rle_cli.core import Array

# All of these are judgements.
_FEWEST_SAMPLES = 50  # with fewer, the link is the identity
_LEAST_GAIN = 0.01  # the share of a straight line's squared error that a bend has to remove
_CHANCE_GAIN = 6  # over the number of samples: a further share, twice what three more parameters remove by chance
# Of offset, line, height, centre and width, for a standardised predictor. They keep the curve rising, and its bend
# among the samples.
_BOUNDS = ([-np.inf, 0, 0, -3, 0.15], [np.inf, np.inf, 20, 3, 4])


@dataclass(frozen=True)
class Link:
    """g(u) = offset + line · u + height · tanh((u − centre) / width). The defaults give the identity."""

    offset: float = 0.0
    line: float = 1.0
    height: float = 0.0
    centre: float = 0.0
    width: float = 1.0

    def __call__(self, predictor: Array) -> Array:
        """(m,) -> (m,) g(u)."""
        return self.offset + self.line * predictor + self.height * np.tanh((predictor - self.centre) / self.width)

    def slope(self, predictor: Array) -> Array:
        """(m,) -> (m,) g′(u)."""
        return self.line + self.height / self.width * (1 - np.tanh((predictor - self.centre) / self.width) ** 2)

    def overall_slope(self, predictor: Array) -> float:
        """The slope of the least-squares line through the curve at (m,) samples.

        The mean of their own slopes would miss a step that falls between them, as a rule's does.
        """
        if not self.height:
            return self.line
        centred = predictor - predictor.mean()
        return float(centred @ self(predictor) / (centred @ centred))


def fit_link(predictor: Array, scores: Array) -> Link:
    """The best curve from an (m,) left-out predictor to (m,) scores of unit variance."""
    mean = predictor.mean()
    spread = predictor.std()
    if len(predictor) < _FEWEST_SAMPLES or spread < 1e-9:
        return Link()
    offset, line, height, centre, width = _fit_standardised((predictor - mean) / spread, scores)
    return Link(offset - line * mean / spread, line / spread, height, mean + centre * spread, width * spread)


def _fit_standardised(predictor: Array, scores: Array) -> Array:
    """(5,) the link's parameters: a bent curve's if that is clearly better, else a straight line's."""

    def residuals(parameters: Array) -> Array:
        return Link(*parameters)(predictor) - scores

    def jacobian(parameters: Array) -> Array:
        _, _, height, centre, width = parameters
        bend = np.tanh((predictor - centre) / width)
        by_centre = -height / width * (1 - bend**2)
        by_width = by_centre * (predictor - centre) / width
        return np.column_stack([np.ones_like(bend), predictor, bend, by_centre, by_width])

    slope = max(float(predictor @ scores) / len(scores), 1e-3)
    straight = np.array([scores.mean(), slope, 0, 0, 1])
    first_centre = float(np.clip(np.mean(scores**3) / 2, -2, 2))  # skewed scores put the bend to one side
    start = [scores.mean(), slope / 4, slope, first_centre, 1]
    bent = least_squares(residuals, start, jacobian, _BOUNDS, ftol=1e-4, max_nfev=25)

    share_to_beat = 1 - _LEAST_GAIN - _CHANCE_GAIN / len(scores)
    if 2 * bent.cost < share_to_beat * np.sum(residuals(straight) ** 2):
        return bent.x
    return straight
