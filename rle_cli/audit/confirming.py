"""Testing suspects on inputs that did not choose them, and measuring what the confirmed ones do to the accuracy."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from rle_cli.audit.experiment import Experiment
from rle_cli.audit.suspects import Suspect, plan_test, within_budget
from rle_cli.audit.trials import Outcome, Trial, removals
from rle_cli.audit.verdicts import Verdict
from rle_cli.presentation.wording.numbers import counted

_MOST_LABELLED = 256  # inputs for one finding's accuracy, which is then known to within 3%


def with_all_holders(experiment: Experiment, suspects: Sequence[Suspect]) -> list[Suspect]:
    """A search may have read only some of the inputs."""
    holders = experiment.holders([suspect.cue for suspect in suspects])
    return [replace(suspect, holders=own) for suspect, own in zip(suspects, holders, strict=True)]


def confirm(
    experiment: Experiment, suspects: Sequence[Suspect], most: int, budget: float, least_effect: float
) -> list[Verdict]:
    """A verdict on each suspect that could be edited, from at most so many trials of each kind and calls in all."""

    def plan(count: int) -> list[Trial]:
        return [trial for suspect in suspects for trial in plan_test(experiment, suspect, count)]

    trials = plan(within_budget(plan, most, budget))
    outcomes = _by_cue(experiment.run(trials, f"Testing {counted(len(suspects), 'suspect')}"))
    return [
        Verdict(experiment.survey, suspect, outcomes[id(suspect.cue)], len(suspects), least_effect)
        for suspect in suspects
        if outcomes[id(suspect.cue)]
    ]


def with_accuracy(experiment: Experiment, verdicts: Sequence[Verdict], budget: float) -> list[Verdict]:
    """Take each confirmed cue out of the labelled inputs that have it, and of the mistakes among them."""
    survey = experiment.survey
    measured = [verdict for verdict in verdicts if verdict.is_confirmed and not verdict.suspect.cue.is_exchanged]
    labelled = {one: [number for number in one.suspect.holders if number in survey.right_class] for one in measured}

    def plan(verdict: Verdict, count: int) -> list[Trial]:
        return removals(verdict.suspect.cue, sorted({*labelled[verdict][:count], *verdict.mistakes[:count]}))

    def not_yet_made(count: int) -> list[Trial]:
        trials = []
        for verdict in measured:
            made = {*verdict.suspect.proposers, *(outcome.trial.input for outcome in verdict.of_kind("remove"))}
            trials += [trial for trial in plan(verdict, count) if trial.input not in made]
        return trials

    count = within_budget(not_yet_made, _MOST_LABELLED, budget)
    trials = [trial for verdict in measured for trial in plan(verdict, count)]
    outcomes = _by_cue(experiment.run(trials, "Taking the findings out of the labelled inputs"))

    def completed(verdict: Verdict) -> Verdict:
        own = outcomes[id(verdict.suspect.cue)]
        # The mistakes are left out of the accuracy unless they fall in the sample, or they would weigh too much.
        sample = set(labelled[verdict][:count])
        wrong = set(verdict.mistakes)
        return replace(
            verdict,
            labelled=[outcome for outcome in own if outcome.trial.input in sample],
            on_mistakes=[outcome for outcome in own if outcome.trial.input in wrong],
        )

    return [completed(verdict) if verdict in labelled else verdict for verdict in verdicts]


def _by_cue(outcomes: list[Outcome]) -> dict[int, list[Outcome]]:
    """By the very object, as two suspects may have equal cues."""
    grouped = defaultdict(list)
    for outcome in outcomes:
        grouped[id(outcome.trial.cue)].append(outcome)
    return grouped
