"""Sampling in rounds, until more samples would not change the result.

There is one rule. After each round a method reports its `Progress` on each target, and sampling stops when

    error ≤ max(absolute, relative × largest effect)

holds for every target and nothing is undecided. Methods differ in those parameters, and in when they look.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from rle_cli.core import Array, Estimate

Fit = TypeVar("Fit")

# A round brings the total to this many times what it was: few rounds, and little overshoot. A judgement.
_LEAST_GROWTH = 1.25
_MOST_GROWTH = 3


@dataclass(frozen=True)
class Progress:
    """What the rule sees of one target's fit."""

    error: float
    largest_effect: float = 0.0
    is_undecided: bool = False  # whether something calls for more samples, however small the error is


@dataclass(frozen=True)
class StoppingRule:
    """How small the error has to be."""

    absolute: float = 0.0
    relative: float = 0.0
    undecided_excess: float = math.inf  # the least excess of a fit that is undecided

    def excess(self, progress: Progress) -> float:
        """How many times too large the error still is. At 1 or less, sampling may stop."""
        allowed = max(self.absolute, self.relative * progress.largest_effect, 1e-300)
        excess = progress.error / allowed
        if progress.is_undecided:
            return max(excess, self.undecided_excess)
        return excess


def rule_for_tolerance(tolerance: float | None) -> StoppingRule | None:
    """The rule that --tolerance asks for, if it asks for one."""
    if not tolerance:
        return None
    return StoppingRule(absolute=tolerance)


@dataclass(frozen=True)
class GrowingRounds:
    """Each round is as large as the errors ask for, given that they fall with the root of the count."""

    first: int
    most: int

    def after(self, count: int, excess: float) -> int:
        """The number of samples at the next look."""
        wanted = min(excess, _MOST_GROWTH) ** 2
        growth = min(max(wanted, _LEAST_GROWTH), _MOST_GROWTH)
        return int(count * growth)


@dataclass(frozen=True)
class FixedRounds:
    """Looks at rising numbers of samples that are set beforehand, and then all the samples."""

    looks: Sequence[int]
    most: int

    @property
    def first(self) -> int:
        """The number of samples at the first look."""
        return self.after(0, math.inf)

    def after(self, count: int, excess: float) -> int:
        """The number of samples at the next look."""
        return next((look for look in self.looks if look > count), self.most)


def attribution_progress(estimate: Estimate, room: float = 1.0) -> Progress:
    """The largest standard error of an attribution, beside the largest attribution."""
    largest_error = np.asarray(estimate.stderr).max()
    return Progress(float(largest_error), float(np.abs(estimate.attributions).max()))


def sample_until_settled(
    fit: Callable[[int], list[Fit]],
    progress: Callable[[Fit, float], Progress],
    rounds: GrowingRounds | FixedRounds,
    rule: StoppingRule | None,
) -> tuple[list[Fit], int]:
    """Each target's last fit, and the number of samples that it took. With no rule, all samples are taken at once.

    `fit(count)` scores the first `count` samples and fits each target to them. `progress(one fit, room)` is also
    told how many times that count the budget allows.
    """
    if rule is None:
        return fit(rounds.most), rounds.most
    count = rounds.first
    while count < rounds.most:
        fits = fit(count)
        room = rounds.most / count
        excess = max(rule.excess(progress(one, room)) for one in fits)
        if excess <= 1:
            return fits, count
        count = rounds.after(count, excess)
    return fit(rounds.most), rounds.most


class GrowingSample:
    """The scores of a list of layouts that grows. No row is scored twice, since a random model would be paid again."""

    def __init__(self, score: Callable[[Array], Array]) -> None:
        self._score = score
        self._rounds: list[Array] = []

    def scores(self, layouts: Array) -> Array:
        """(m, n) layouts, which begin with all that were given before -> their (m, targets) scores."""
        n_known = sum(len(scores) for scores in self._rounds)
        if len(layouts) > n_known:
            self._rounds.append(self._score(layouts[n_known:]))
        return np.vstack(self._rounds)
