"""Proposing what carries the predictions. Half of a feature's inputs propose it; the others are kept for its test."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from rle_cli.audit.editor import Attribution, Feature, Features
from rle_cli.audit.survey import Direction, Survey
from rle_cli.results.findings import FindingKind
from rle_cli.stats import noise_threshold

# About as many findings as anyone reads. Pairs and the causes of mistakes have smaller effects, so they keep places.
MOST_SUSPECTS = 20
_PLACES_FOR_PAIRS = 3
_PLACES_FOR_MISTAKES = 4
_FEWEST_INPUTS = 2  # one to propose it, and one to test it
# Where next to nothing matters, anything can lead. So an input has a place, a column or a pair only if that gets this
# share of the second largest effect that it gets anywhere.
_SHARE_OF_STRONG = 0.15
_JOINING_SHARE = 0.75  # of a patch's proposers, in which a neighbour must lead too to be one place with it


@dataclass(frozen=True)
class Suspect:
    """A feature or a pair that may push the model's answers in one direction."""

    features: Features
    direction: Direction
    inputs: list[int]  # all that have it
    strongest: list[int] = field(default_factory=list)  # those of them that go its way, the strongest first
    proposers: list[int] = field(default_factory=list)
    effects: list[float] = field(default_factory=list)  # the proposers' attributions, toward the direction
    error: float = 0.0  # of their sum

    @property
    def kind(self) -> FindingKind:
        """What its finding calls it."""
        return "pair" if self.is_pair else self.features[0].kind

    @property
    def is_pair(self) -> bool:
        """Whether it is about what two features do together."""
        return len(self.features) > 1

    @property
    def name(self) -> str:
        """A pair's is "a + b"."""
        return " + ".join(feature.name for feature in self.features)

    @property
    def members(self) -> list[str]:
        """The names of its words, columns or patches."""
        return [name for feature in self.features for name in feature.members]

    @property
    def size(self) -> float:
        """The mean effect, shrunk toward zero as by one more input in which it did nothing."""
        return sum(self.effects) / (len(self.effects) + 1)


def propose(survey: Survey, seed: int, mistakes: Collection[int]) -> list[Suspect]:
    """All that stand out from the explanations' noise, the most urgent first."""

    def effect_in_mistakes(suspect: Suspect) -> float:
        effects = zip(suspect.proposers, suspect.effects, strict=True)
        return sum(effect for number, effect in effects if number in mistakes)

    standing_out = _standing_out(survey, _candidates(survey, seed))
    singles = [one for one in standing_out if not one.is_pair]
    pairs = [one for one in standing_out if one.is_pair]
    erring = sorted((one for one in singles if effect_in_mistakes(one) > 0), key=effect_in_mistakes, reverse=True)
    leading = MOST_SUSPECTS - _PLACES_FOR_PAIRS - _PLACES_FOR_MISTAKES
    ranked = [*singles[:leading], *erring[:_PLACES_FOR_MISTAKES], *pairs[:_PLACES_FOR_PAIRS], *singles[leading:]]
    return _distinct(survey, ranked)


def not_ruled_out(survey: Survey, seed: int, proposed: list[Suspect], effect: float) -> list[Suspect]:
    """The other candidates that stand out, or whose errors are wide enough to hide a mean effect of that size."""
    candidates = _candidates(survey, seed)
    threshold = noise_threshold(len(candidates))
    possible = [one for one in candidates if sum(one.effects) + threshold * one.error > effect * len(one.effects)]
    pairs = [one for one in _standing_out(survey, candidates) if one.is_pair]
    return _distinct(survey, [*proposed, *pairs, *possible])[len(proposed) :]


def recurring(survey: Survey) -> list[Suspect]:
    """The ten features and five pairs that stand out most in all of the inputs, for a run that tests nothing."""
    standing_out = _standing_out(survey, _candidates(survey, seed=None))
    singles = _distinct(survey, [one for one in standing_out if not one.is_pair])
    pairs = _distinct(survey, [one for one in standing_out if one.is_pair])
    return singles[:10] + pairs[:5]


def _candidates(survey: Survey, seed: int | None) -> list[Suspect]:
    """Each recurring feature in each direction, the largest first. With a seed, every second input is held out."""
    turns = np.argsort(survey.shuffled(f"proposers {seed}")).tolist()
    candidates = []
    for features, occurrences in survey.occurrences.items():
        is_literal = survey.editor.can_be_absent and len(features) == 1
        for direction, numbers in _inputs_by_direction(survey, occurrences, is_literal):
            proposers = numbers
            if seed is not None:
                proposers = sorted(numbers, key=turns.__getitem__)[::2]
            effects = {number: direction.sign * occurrences[number].effect for number in numbers}
            suspect = Suspect(
                features=features,
                direction=direction,
                inputs=list(occurrences) if is_literal else numbers,
                strongest=sorted(numbers, key=effects.__getitem__, reverse=True),
                proposers=proposers,
                effects=[effects[number] for number in proposers],
                error=math.hypot(*(occurrences[number].error for number in proposers)),
            )
            if len(suspect.inputs) >= _FEWEST_INPUTS:
                candidates.append(suspect)
    return sorted(candidates, key=lambda one: -one.size)


def _inputs_by_direction(
    survey: Survey,
    occurrences: dict[int, Attribution],
    is_literal: bool,
) -> Iterator[tuple[Direction, list[int]]]:
    """A text has a word whatever that does. Anything else counts only where it speaks clearly for the answer."""
    groups = defaultdict(list)
    for number, attribution in occurrences.items():
        direction = survey.directions[number]
        if is_literal or attribution.effect * direction.sign > 0:
            groups[direction].append(number)
    for direction, numbers in groups.items():
        if is_literal:
            yield direction, numbers
            continue
        sizes = {number: abs(occurrences[number].effect) for number in numbers}
        second_largest = min(sorted(sizes.values())[-2:])
        yield direction, [number for number in numbers if sizes[number] > _SHARE_OF_STRONG * second_largest]


def _standing_out(survey: Survey, candidates: list[Suspect]) -> list[Suspect]:
    """Those whose summed effects pass a z test, with Bonferroni's correction for so many candidates."""
    threshold = noise_threshold(len(candidates))
    return [_with_neighbours(survey, one) for one in candidates if sum(one.effects) > threshold * one.error]


def _with_neighbours(survey: Survey, suspect: Suspect) -> Suspect:
    def goes_along(neighbour: Feature) -> bool:
        occurrences = survey.occurrences.get((neighbour,), {})
        effects = [occurrences[number].effect for number in suspect.proposers if number in occurrences]
        agreeing = sum(suspect.direction.sign * effect > 0 for effect in effects)
        return agreeing >= _JOINING_SHARE * len(suspect.proposers)

    grown = [feature.joined(list(filter(goes_along, feature.neighbours()))) for feature in suspect.features]
    return replace(suspect, features=tuple(grown))


def _distinct(survey: Survey, suspects: list[Suspect]) -> list[Suspect]:
    """Without those that an earlier one covers."""
    covered: set[tuple[str, Direction | None]] = set()
    kept = []
    for suspect in suspects:
        direction = suspect.direction if survey.editor.has_one_class else None
        if (suspect.name, direction) not in covered:
            kept.append(suspect)
            names = [suspect.name] if suspect.is_pair else suspect.members
            covered.update((name, direction) for name in names)
    return kept
