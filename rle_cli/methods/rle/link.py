"""The rising curve between a surrogate's sum of effects and the model's score.

A saturating model makes every two parts look as if they interact. Fitting the saturation itself
leaves only real pairs to the pair terms.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from rle_cli.core import Array

_FEWEST_SAMPLES = 50
# The share of the straight line's error that a bend has to remove to be worth having.
_LEAST_GAIN = 0.01


@dataclass(frozen=True)
class Link:
    """offset + line · u + height · tanh((u - centre) / width)"""

    offset: float = 0.0
    line: float = 1.0
    height: float = 0.0
    centre: float = 0.0
    width: float = 1.0

    def __call__(self, index: Array) -> Array:
        return self.offset + self.line * index + self.height * np.tanh((index - self.centre) / self.width)

    def slope(self, index: Array) -> Array:
        return self.line + self.height / self.width * (1 - np.tanh((index - self.centre) / self.width) ** 2)

    def overall_slope(self, index: Array) -> float:
        """The slope of the line through the samples. The mean of their own slopes would miss a step
        that falls between them, as a rule's does."""
        centred = index - index.mean()
        return float(centred @ self(index) / (centred @ centred)) if self.height else self.line


def fit_link(index: Array, scores: Array) -> Link:
    """The best curve from a left-out index to scores of unit variance."""
    centre, spread = index.mean(), index.std()
    if len(index) < _FEWEST_SAMPLES or spread < 1e-9:
        return Link()
    standard = (index - centre) / spread
    line = max(float(standard @ scores) / len(scores), 1e-3)

    def misfit(parameters: Array) -> Array:
        return Link(*parameters)(standard) - scores

    def jacobian(parameters: Array) -> Array:
        _, _, height, middle, width = parameters
        bend = np.tanh((standard - middle) / width)
        steepness = -height / width * (1 - bend**2)
        return np.column_stack([np.ones_like(bend), standard, bend, steepness, steepness * (standard - middle) / width])

    bounds = ([-np.inf, 0, 0, -3, 0.15], [np.inf, np.inf, 20, 3, 4])
    start = [scores.mean(), line / 4, line, float(np.clip(np.mean(scores**3) / 2, -2, 2)), 1]
    best = least_squares(misfit, start, jacobian, bounds, ftol=1e-4, max_nfev=25)
    straight = np.array([scores.mean(), line, 0, 0, 1])
    bends = 2 * best.cost < (1 - _LEAST_GAIN - 6 / len(scores)) * np.sum(misfit(straight) ** 2)
    offset, line, height, middle, width = best.x if bends else straight
    return Link(offset - line * centre / spread, line / spread, height, centre + middle * spread, width * spread)
