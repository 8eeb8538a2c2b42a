"""The test of whether one model relies on something and the other does not.

Any retraining moves every effect a little, and those of rare words a lot. So a feature is not tested against sampling
noise alone, but against this *drift*: how far the other features have moved. It is a cause if

1. its mean effect has changed by more than the standard errors allow;
2. under one model it is small beside what it is under the other, or of the other sign;
3. it is not negligible beside a *leading* effect, the largest that an explanation usually has; and
4. its change is several times the drift, or is more than the other model's leading effect.

The values below were tuned on other samples of benchmarks/retrainings.py than the benchmark reports.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high

import numpy as np

from rle_cli.core import Array
from rle_cli.stats import noise_threshold

_ERROR_MARGIN = 1.4  # rule 1; by this factor a standard error can be too small
_WEAK_SHARE = 0.25  # rule 2
_SMALL_SHARE = 0.15  # rules 3 and 4, of the leading effect
# Rule 4. A change must be so many times the drift and then some, or else so many times any of the next changes.
_TIMES_THE_DRIFT = 2.25
_TIMES_ANY_OTHER = 4
_TIMES_THE_LEADING = 1.5
_DRIFT_FEATURES = 5  # the drift is the median change of so many that rank next below the one that is tested
# A change counts as if so many more inputs had shown none, since a rare feature's effect is the least settled.
_IDLE_INPUTS = 5
_MOST_CAUSES = 10
_NEXT_TO_NOTHING = 0.01  # of the leading effect
_ROUNDING = 1e-3  # of an effect
# A gain of 1 gets this share of all effects as its weight. It decides where the models share next to nothing.
_PRIOR_WEIGHT = 0.1
_LARGEST_GAIN = 5.0  # or a model that has lost its only cue would seem to be merely scaled down

MOST_RANKED = _MOST_CAUSES + _DRIFT_FEATURES  # no feature further down can matter


@dataclass(frozen=True)
class Move:
    """A feature's mean effect under each model."""

    old: float
    new: float
    error: float  # of their difference
    count: int  # of the inputs that have it


@dataclass(frozen=True)
class Yardstick:
    """What two models' effects are measured against."""

    gain: float  # how many times larger the new model's effects are, by `common_gain`
    old_leading: float
    new_leading: float

    def size(self, move: Move) -> float:
        """Its change, without what the gain explains, and shrunk toward zero where few inputs show it."""
        return self._change(move) * move.count / (move.count + _IDLE_INPUTS)

    def is_used(self, move: Move) -> bool:
        """Whether either model gives it an effect. A word that neither knows has not moved, and shows no drift."""
        return max(map(abs, self._scaled(move.old, move.new))) > _NEXT_TO_NOTHING * self._leading

    def is_one_sided(self, move: Move, tests: int) -> bool:
        """Rules 1 to 3, for one of so many features."""
        scaled = self._scaled(move.old, move.new)
        is_sure = abs(move.new - move.old) > _ERROR_MARGIN * noise_threshold(tests) * move.error
        matters = max(map(abs, scaled)) > _SMALL_SHARE * self._leading
        return is_sure and matters and _has_weak_side(move.old, move.new) and _has_weak_side(*scaled)

    def causes(self, ranked: Sequence[Move], tests: int) -> list[int]:
        """The positions of those that pass all four rules, among moves of falling `size`."""
        sizes = [self.size(move) for move in ranked]
        outliers = self._count_outliers(ranked, sizes)
        old_leading, new_leading = self._scaled(self.old_leading, self.new_leading)
        positions = []
        for position, move in enumerate(ranked[:_MOST_CAUSES]):
            other_leading = old_leading if abs(move.new) > abs(move.old) else new_leading
            stands_out = position < outliers or sizes[position] > _TIMES_THE_LEADING * other_leading
            if stands_out and self.is_one_sided(move, tests):
                positions.append(position)
        return positions

    @property
    def _leading(self) -> float:
        return sum(self._scaled(self.old_leading, self.new_leading)) / 2

    def _change(self, move: Move) -> float:
        old, new = self._scaled(move.old, move.new)
        return abs(new - old)

    def _scaled(self, old: float, new: float) -> tuple[float, float]:
        """Both in a unit halfway between the two models' own."""
        root = self.gain**0.5
        return old * root, new / root

    def _count_outliers(self, ranked: Sequence[Move], sizes: list[float]) -> int:
        """How many of the first stand out from the drift.

        As in Rosner's test for many outliers, the last that stands out decides, so that causes do not hide one another.
        The smallest changes are small by chance, so at most half can stand out, unless the others have stood still.
        """
        if len(sizes) == 1:  # the models use nothing else
            return 1
        count = 0
        for position in range(min(_MOST_CAUSES, len(sizes) - 1)):
            below = slice(position + 1, position + 1 + _DRIFT_FEATURES)
            drift = median_high(sizes[below])
            bar = _TIMES_THE_DRIFT * drift + _SMALL_SHARE * self._leading
            bar = min(bar, _TIMES_ANY_OTHER * max(map(self._change, ranked[below])))
            is_among_first_half = 2 * (position + 1) <= len(sizes)
            have_stood_still = all(abs(move.new - move.old) <= _ROUNDING * abs(move.old) for move in ranked[below])
            if sizes[position] > bar and (is_among_first_half or have_stood_still):
                count = position + 1
        return count


def common_gain(olds: Array, news: Array) -> float:
    """How many times larger the (k,) new effects are than the (k,) old ones, as after a weaker penalty.

    It is the median of their ratios, each weighted by the smaller of the two. So a cause has next to no say.
    """
    olds = np.abs(olds)
    news = np.abs(news)
    shared = np.minimum(olds, news)
    is_shared = shared > 0
    ratios = np.append(news[is_shared] / olds[is_shared], 1)
    weights = np.append(shared[is_shared], _PRIOR_WEIGHT * min(olds.sum(), news.sum()))
    order = np.argsort(ratios)
    middle = np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)
    return float(np.clip(ratios[order][middle], 1 / _LARGEST_GAIN, _LARGEST_GAIN))


def _has_weak_side(old: float, new: float) -> bool:
    weak, strong = sorted([old, new], key=abs)
    return strong != 0 and weak / strong < _WEAK_SHARE
