"""Which interventions to make, within the audit's share of calls."""

from collections.abc import Collection
from typing import NamedTuple

from rle_cli.analysis.audit.survey import Survey
from rle_cli.analysis.audit.suspects import Suspect
from rle_cli.results.findings import Intervention

_CALLS_SHARE = 0.25  # of the explanations' own
_TRIALS = (64, 32, 16, 8)  # of each kind for a suspect: the most that the calls allow
_FEWEST_DONORS, _MOST_DONORS = 3, 8  # between these, the stronger half of a suspect's inputs


class Trial(NamedTuple):
    suspect: int
    input: int
    edit: Intervention
    donor: int | None = None  # the input that lends what is put in
    is_evidence: bool = True  # False for one that only asks whether a mistake goes away


def plan_trials(
    survey: Survey, suspects: list[Suspect], mistakes: Collection[int], seed: int
) -> tuple[list[Suspect], list[Trial]]:
    """The suspects that the calls suffice for, and their trials. All get their inputs in one order, so that
    they are compared on the same ones."""
    order = survey.shuffled(f"trials {seed}")
    allowed = _CALLS_SHARE * sum(one.calls for one in survey.inputs)

    def calls(trials: list[Trial]) -> int:
        edits = sum(2 ** len(suspects[trial.suspect].things) - 1 for trial in trials)
        return edits + len({trial.input for trial in trials})

    for most in _TRIALS:
        trials = [trial for k, one in enumerate(suspects) for trial in _trials(survey, k, one, order, mistakes, most)]
        if calls(trials) <= allowed:
            break
    count = len(suspects)
    while calls(trials) > allowed:
        count -= 1
        trials = [trial for trial in trials if trial.suspect < count]
    return suspects[:count], trials


def _trials(
    survey: Survey, position: int, suspect: Suspect, order: list[int], mistakes: Collection[int], most: int
) -> list[Trial]:
    has, proposed = set(suspect.inputs), set(suspect.proposers)
    held_out = [number for number in order if number in has and number not in proposed][:most]
    lacking = [number for number in order if number not in has]
    others = [number for number in lacking if survey.leans[number] != suspect.lean] or lacking
    donors = suspect.strongest[: min(max(-(-len(suspect.strongest) // 2), _FEWEST_DONORS), _MOST_DONORS)]
    wrong = [k for k in order if k in has and k in mistakes and survey.leans[k] == suspect.lean and k not in held_out]
    return [
        *(Trial(position, number, "remove") for number in held_out),
        *(Trial(position, number, "insert", donors[k % len(donors)]) for k, number in enumerate(others[:most])),
        *(Trial(position, number, "remove", is_evidence=False) for number in wrong[: 4 * most]),
    ]
