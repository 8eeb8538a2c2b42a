"""Proposing what carries the predictions. Half of a thing's inputs propose it, and the others are kept for its test."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from rle_cli.analysis.audit.editor import Thing
from rle_cli.analysis.audit.survey import Lean, Names, Survey
from rle_cli.results.findings import FindingKind, is_named
from rle_cli.stats import noise_threshold

_MOST, _MOST_PAIRS, _MOST_FROM_MISTAKES = 20, 3, 4
_FEWEST_INPUTS = 2
_LEAST_OF_STRONG = 0.15  # an input has a place, column or pair if it gets this share of its second largest effect
_GOES_ALONG = 0.75  # the share of a patch's proposers in which a neighbour must lead too, to be one place with it


@dataclass(frozen=True)
class Suspect:
    kind: FindingKind
    things: tuple[Thing, ...]  # one, or a pair
    lean: Lean
    inputs: list[int]  # all that have it
    strongest: list[int]  # those of them that lean its way, the strongest first
    proposers: list[int]
    effects: list[float]  # the proposers', toward the lean
    error: float  # of their sum

    @property
    def name(self) -> str:
        return " + ".join(thing[0] for thing in self.things)

    @property
    def members(self) -> list[str]:
        return [name for thing in self.things for name in thing]

    @property
    def size(self) -> float:
        """The mean effect, pulled toward zero as by one more input in which it did nothing."""
        return sum(self.effects) / (len(self.effects) + 1)


def propose(
    survey: Survey, seed: int, mistakes: Collection[int] = (), asked_for: Collection[str] = ()
) -> list[Suspect]:
    """Those to test, the most urgent first. What is `asked_for` by name is tested however small it looks."""
    turns = np.argsort(survey.shuffled(f"proposers {seed}"))
    everything = sorted(_candidates(survey, turns.tolist()), key=lambda one: -one.size)
    named = [one for one in everything if any(is_named(name, one.kind, one.members) for name in asked_for)]
    sure = _standing_out(survey, everything)

    def in_mistakes(one: Suspect) -> float:
        return sum(effect for number, effect in zip(one.proposers, one.effects, strict=True) if number in mistakes)

    single = [one for one in sure if len(one.things) == 1]
    erring = sorted((one for one in single if in_mistakes(one) > 0), key=lambda one: -in_mistakes(one))
    pairs = [one for one in sure if len(one.things) > 1]
    leading = _MOST - _MOST_PAIRS - _MOST_FROM_MISTAKES
    ranked = [*single[:leading], *erring[:_MOST_FROM_MISTAKES], *pairs[:_MOST_PAIRS], *single[leading:]]
    first = _distinct(survey, [_grown(survey, one) for one in named])
    return _distinct(survey, first + ranked)[: len(first) + _MOST]


def recurring(survey: Survey) -> list[Suspect]:
    """The same from all of the inputs, for a run that tests nothing."""
    sure = _standing_out(survey, sorted(_candidates(survey, None), key=lambda one: -one.size))
    single, pairs = ([one for one in sure if len(one.things) == count] for count in (1, 2))
    return _distinct(survey, single)[:10] + _distinct(survey, pairs)[:5]


def _candidates(survey: Survey, turns: list[int] | None) -> Iterator[Suspect]:
    """With `turns`, each input's place in an order, every second input that has a thing is held out."""
    for names, occurrences in survey.occurrences.items():
        is_word = survey.editor.can_be_absent and len(names) == 1
        by_lean = defaultdict(list)
        for number, (effect, _) in occurrences.items():
            if is_word or effect * survey.leans[number].sign > 0:
                by_lean[survey.leans[number]].append(number)
        for lean, numbers in by_lean.items():
            if not is_word:  # where next to nothing matters, anything can lead
                strong = sorted(abs(occurrences[number].effect) for number in numbers)[-2:][0]
                numbers = [number for number in numbers if abs(occurrences[number].effect) > _LEAST_OF_STRONG * strong]
            proposers = numbers if turns is None else sorted(numbers, key=turns.__getitem__)[::2]
            yield Suspect(
                survey.editor.kind if len(names) == 1 else "pair",
                tuple((name,) for name in names),
                lean,
                list(occurrences) if is_word else numbers,
                sorted(numbers, key=lambda number: -lean.sign * occurrences[number].effect),
                proposers,
                [lean.sign * occurrences[number].effect for number in proposers],
                math.hypot(*(occurrences[number].error for number in proposers)),
            )


def _standing_out(survey: Survey, candidates: list[Suspect]) -> list[Suspect]:
    """Those that recur, and whose effects are beyond the noise of so many candidates."""
    recur = [one for one in candidates if len(one.inputs) >= _FEWEST_INPUTS]
    threshold = noise_threshold(len(recur))
    return [_grown(survey, one) for one in recur if sum(one.effects) > threshold * one.error]


def _grown(survey: Survey, suspect: Suspect) -> Suspect:
    def goes_along(names: Names) -> bool:
        own, sign = survey.occurrences.get(names, {}), suspect.lean.sign
        count = sum(number in own and sign * own[number].effect > 0 for number in suspect.proposers)
        return count >= _GOES_ALONG * len(suspect.proposers)

    return replace(
        suspect,
        things=tuple(
            (*thing, *(name for name in survey.editor.beside(thing[0]) if goes_along((name,))))
            for thing in suspect.things
        ),
    )


def _distinct(survey: Survey, suspects: list[Suspect]) -> list[Suspect]:
    """Without those that an earlier one covers."""
    covered, kept = set(), []
    for one in suspects:
        lean = one.lean if survey.editor.has_one_class else None
        if (one.name, lean) not in covered:
            kept.append(one)
            covered |= {(name, lean) for name in ([one.name] if len(one.things) > 1 else one.members)}
    return kept
