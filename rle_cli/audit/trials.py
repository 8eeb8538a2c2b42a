"""Which edits to make of which inputs, and what comes of one."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

from rle_cli.audit.editor import Features
from rle_cli.audit.survey import Direction, Survey
from rle_cli.audit.suspects import Suspect
from rle_cli.core import Prediction
from rle_cli.results.findings import Intervention

MOST_TRIALS = 64  # of each kind for a suspect; the error is then an eighth of the trials' spread
FEWEST_TRIALS = 8  # with fewer, Student's t confirms only an effect that hardly varies
MOST_DONORS = 8
_FEWEST_DONORS = 3  # so that there is something to agree on
_CALLS_SHARE = 0.25  # of the explanations' own calls, which an audit without a gate may add
_MISTAKES_FOR_A_TRIAL = 4  # more of those are tried, since each mended mistake is reported by name


class Trial(NamedTuple):
    """One edit of one input. A pair's is made three times: of each member alone, and of both."""

    input: int
    edit: Intervention
    features: Features
    directions: tuple[Direction, ...]  # it has an outcome for each
    donor: int | None = None  # the input whose values are put in
    values: tuple[Any, ...] | None = None  # or else these, one for each feature
    is_evidence: bool = True  # False for one that only asks whether a mistake goes away
    must_reach_model: bool = False  # whether it is left out if the model would see no change
    background_value: int | None = None  # which of the background's values it puts in, if any


class Outcome(NamedTuple):
    """What a trial did in one direction."""

    trial: Trial
    direction: Direction
    effect: float  # on the direction's target, of having the feature; a pair's is f(both) − f(a) − f(b) + f(neither)
    flips: bool  # whether the answer goes that way with the feature, and not without; a pair's, not with one alone
    score: float  # of the untouched input
    before: Prediction | None  # None for a model without classes
    after: Prediction | None
    prediction_before: float
    prediction_after: float


def plan_all(survey: Survey, suspects: list[Suspect], mistakes: Collection[int], seed: int) -> list[Trial]:
    """The most trials for every suspect, whatever they cost."""
    order = survey.shuffled(f"trials {seed}")
    return [trial for one in suspects for trial in _trials(survey, one, order, mistakes, MOST_TRIALS)]


def plan_within_budget(
    survey: Survey,
    suspects: list[Suspect],
    mistakes: Collection[int],
    seed: int,
) -> tuple[list[Suspect], list[Trial]]:
    """The suspects that the calls suffice for, and their trials. Trials are halved before any suspect is dropped."""
    order = survey.shuffled(f"trials {seed}")
    allowed = _CALLS_SHARE * sum(one.calls for one in survey.inputs)
    most = MOST_TRIALS
    kept = list(suspects)
    while True:
        trials = [trial for one in kept for trial in _trials(survey, one, order, mistakes, most)]
        if _calls(trials) <= allowed:
            return kept, trials
        if most > FEWEST_TRIALS:
            most //= 2
        else:
            kept.pop()


def _calls(trials: list[Trial]) -> int:
    edited = sum(2 ** len(trial.features) - 1 for trial in trials)
    untouched = len({trial.input for trial in trials})
    return edited + untouched


def _trials(survey: Survey, suspect: Suspect, order: list[int], mistakes: Collection[int], most: int) -> list[Trial]:
    """All suspects take their inputs in one order, so that they are compared on the same ones."""
    features = suspect.features
    directions = (suspect.direction,)
    having = set(suspect.inputs)
    untried = having - set(suspect.proposers)
    held_out = [number for number in order if number in untried][:most]
    trials = [Trial(number, "remove", features, directions) for number in held_out]

    lacking = [number for number in order if number not in having]
    recipients = [number for number in lacking if survey.directions[number] != suspect.direction] or lacking
    stronger_half = math.ceil(len(suspect.strongest) / 2)
    donors = suspect.strongest[: min(max(stronger_half, _FEWEST_DONORS), MOST_DONORS)]
    for turn, number in enumerate(recipients[:most]):
        trials.append(Trial(number, "insert", features, directions, donor=donors[turn % len(donors)]))

    unasked = having.intersection(mistakes).difference(held_out)
    wrong = [number for number in order if number in unasked and survey.directions[number] == suspect.direction]
    for number in wrong[: _MISTAKES_FOR_A_TRIAL * most]:
        trials.append(Trial(number, "remove", features, directions, is_evidence=False))
    return trials
