"""From the trials' outcomes to findings."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, get_args

import numpy as np

from rle_cli.audit.survey import Survey
from rle_cli.audit.suspects import Suspect
from rle_cli.audit.trials import Outcome
from rle_cli.results.findings import Finding, Intervention, Tally
from rle_cli.stats import FALSE_ALARM_RATE, mean_and_error, t_threshold

# An effect under this many standard deviations of the inputs' own scores is not confirmed, however sure it is:
# a model gives nearly everything that it has seen some weight. It is Cohen's "small".
_SMALL_EFFECT = 0.2
# The same for a value picked from a whole background, at whose far end even a slight weight adds up: Cohen's "medium".
MEDIUM_EFFECT = 0.5
LARGE_EFFECT = 0.8  # Cohen's "large"
_EXAMPLES = 2  # of each kind of edit

Truths = Mapping[int, str]  # the right class of each input that the model gets wrong


class MeanEffect(NamedTuple):
    """The mean of some trials' effects. It has no error unless some kind of edit was made twice."""

    value: float
    error: float | None
    freedom: int


@dataclass(frozen=True)
class Verdict:
    """A suspect with the outcomes of its trials, of which at least one is evidence."""

    suspect: Suspect
    outcomes: list[Outcome]
    spread: float  # the standard deviation of the untouched inputs' scores for its target
    tests: int  # how many tests share the chance of a false alarm
    label: str  # the class that it would speak for
    label_sign: int = 1  # turns an effect on its target into one on that class
    needs_agreeing_donors: bool = False
    smallest_effect: float = _SMALL_EFFECT  # that can be confirmed, in units of `spread`
    one_flip_confirms: bool = False  # if its effect is large; only for real values and a model that is not random

    @cached_property
    def evidence(self) -> list[Outcome]:
        """The outcomes that count toward its effect."""
        return [outcome for outcome in self.outcomes if outcome.trial.is_evidence]

    @cached_property
    def mean(self) -> MeanEffect:
        """Removals and insertions are strata: with nₖ trials of variance sₖ² in each, the error is √(Σ nₖsₖ²) / n."""
        strata = [[one.effect for one in self._of_kind(edit)] for edit in get_args(Intervention)]
        count = len(self.evidence)
        value = sum(map(sum, strata)) / count
        repeated = [effects for effects in strata if len(effects) > 1]
        if not repeated:
            return MeanEffect(value, None, 0)
        variance = 0.0
        for effects in strata:
            sample = effects if len(effects) > 1 else repeated[0]  # a lone trial is taken to vary as the others do
            variance += len(effects) * float(np.var(sample, ddof=1))
        return MeanEffect(value, math.sqrt(variance) / count, sum(len(effects) - 1 for effects in repeated))

    @property
    def is_sizeable(self) -> bool:
        """Whether the mean effect goes the suspect's way and is not small, sure or not."""
        return self.suspect.direction.sign * self.mean.value > self.smallest_effect * self.spread

    @cached_property
    def is_confirmed(self) -> bool:
        """By a two-sided t test with Bonferroni's correction, or by a flip that needs no test."""
        if self.one_flip_confirms and self.large_flips:
            return True
        value, error, freedom = self.mean
        if error is None or not self.is_sizeable:
            return False
        if self.needs_agreeing_donors and not self._donors_agree():
            return False
        return abs(value) > t_threshold(freedom, FALSE_ALARM_RATE / (2 * self.tests)) * error

    @property
    def large_flips(self) -> list[Outcome]:
        """The evidence that flipped an answer by a large effect. Any effect flips an input right at the boundary."""
        sign = self.suspect.direction.sign
        return [one for one in self.evidence if one.flips and sign * one.effect > LARGE_EFFECT * self.spread]

    @property
    def upper_bound(self) -> float:
        """The largest effect in the suspect's direction that the trials leave possible: a one-sided t interval."""
        value, error, freedom = self.mean
        if error is None:
            return math.inf
        return self.suspect.direction.sign * value + t_threshold(freedom) * error

    @property
    def flip_rate(self) -> float | None:
        """None for a model without classes."""
        if any(outcome.before is None for outcome in self.evidence):
            return None
        return sum(outcome.flips for outcome in self.evidence) / len(self.evidence)

    @property
    def harm(self) -> tuple[bool, float, float]:
        """A sort key: the larger, the more harmful."""
        return self.is_confirmed, self.flip_rate or 0, abs(self.mean.value)

    def finding(self, survey: Survey, truths: Truths) -> Finding:
        """As it is stored, but without examples."""
        suspect = self.suspect
        mistakes = [number for number in suspect.inputs if number in truths]
        mistakes = [number for number in mistakes if self._is_answer_of(survey, number)]
        mended = [outcome.trial.input for outcome in self.outcomes if _mends(outcome, truths)]
        return Finding(
            kind=suspect.kind,
            name=suspect.name,
            class_=self.label,
            inputs=survey.names(suspect.inputs),
            effect=self.label_sign * self.mean.value,
            stderr=self.mean.error,
            flip_rate=self.flip_rate,
            confirmed=self.is_confirmed,
            members=suspect.members,
            proposed_by=survey.names(suspect.proposers),
            removed=self._tally("remove"),
            inserted=self._tally("insert"),
            mistakes=survey.names(mistakes),
            mended=survey.names(mended),
        )

    def examples(self, truths: Truths) -> list[Outcome]:
        """The outcomes that show it best: those that mend a mistake, then flips, then the largest."""

        def clarity(outcome: Outcome) -> tuple[bool, bool, float]:
            return _mends(outcome, truths), outcome.flips, self.suspect.direction.sign * outcome.effect

        ranked = sorted(self.outcomes, key=clarity, reverse=True)
        examples = []
        for edit in get_args(Intervention):
            examples += [outcome for outcome in ranked if outcome.trial.edit == edit][:_EXAMPLES]
        return examples

    def _is_answer_of(self, survey: Survey, number: int) -> bool:
        """Whether an input's answer goes the suspect's way."""
        direction = self.suspect.direction
        return direction in (survey.directions[number], (survey.inputs[number].top_class.index, 1))

    def _of_kind(self, edit: Intervention) -> list[Outcome]:
        return [outcome for outcome in self.evidence if outcome.trial.edit == edit]

    def _tally(self, edit: Intervention) -> Tally | None:
        outcomes = self._of_kind(edit)
        if not outcomes:
            return None
        effect = self.label_sign * sum(outcome.effect for outcome in outcomes) / len(outcomes)
        return Tally(trials=len(outcomes), effect=effect, flips=sum(outcome.flips for outcome in outcomes))

    def _donors_agree(self) -> bool:
        """A donor's insertions repeat one value, so each donor counts once, in a one-sided t test.

        It needs no correction for the number of suspects: both tests must pass, and the other has it (Berger, 1982).
        """
        by_donor = defaultdict(list)
        for outcome in self._of_kind("insert"):
            by_donor[outcome.trial.donor].append(self.suspect.direction.sign * outcome.effect)
        mean, error = mean_and_error([float(np.mean(effects)) for effects in by_donor.values()])
        if mean is None or error is None:
            return True
        return mean > t_threshold(len(by_donor) - 1) * error


def judge(survey: Survey, suspects: list[Suspect], outcomes: list[Outcome]) -> list[Verdict]:
    """A verdict on each proposed suspect that has any evidence."""
    spreads = score_spreads(outcomes)
    by_suspect = defaultdict(list)
    for outcome in outcomes:
        by_suspect[outcome.trial.features, outcome.direction].append(outcome)
    verdicts = []
    for suspect in suspects:
        own = by_suspect[suspect.features, suspect.direction]
        if any(outcome.trial.is_evidence for outcome in own):
            label, label_sign = survey.class_of(suspect.direction)
            spread = spreads[suspect.direction.target]
            agreeing = survey.editor.needs_agreeing_donors
            verdicts.append(Verdict(suspect, own, spread, len(suspects), label, label_sign, agreeing))
    return verdicts


def score_spreads(outcomes: list[Outcome]) -> dict[int, float]:
    """For each target, the standard deviation of its scores on the untouched inputs."""
    scores: dict[int, dict[int, float]] = defaultdict(dict)
    for outcome in outcomes:
        scores[outcome.direction.target][outcome.trial.input] = outcome.score
    return {target: float(np.std(list(by_input.values()))) for target, by_input in scores.items()}


def _mends(outcome: Outcome, truths: Truths) -> bool:
    if outcome.trial.edit != "remove" or not outcome.flips or outcome.after is None:
        return False
    return outcome.after.top_label == truths.get(outcome.trial.input)
