"""From the trials' outcomes to findings."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple, get_args

import numpy as np

from rle_cli.analysis.audit.survey import Survey
from rle_cli.analysis.audit.suspects import Suspect
from rle_cli.analysis.audit.trials import Trial
from rle_cli.core import Prediction
from rle_cli.results.findings import Finding, Intervention, Tally
from rle_cli.stats import above_noise, mean_and_error, t_threshold

# An effect under this many standard deviations of the inputs' own scores is not confirmed, however sure it is:
# a model gives nearly everything that it has seen some weight. It is Cohen's "small".
_SMALLEST = 0.2
_EXAMPLES = 2  # of each kind of intervention


class Outcome(NamedTuple):
    effect: float  # of having the thing; for a pair, f(both) − f(one) − f(other) + f(neither)
    flips: bool  # whether the answer is the suspect's with it, and not without; a pair's, not with one alone
    score: float  # of the untouched input
    before: Prediction | None
    after: Prediction | None
    amounts: tuple[float, float]  # the prediction before and after


def judge(
    survey: Survey, suspects: list[Suspect], outcomes: Mapping[Trial, Outcome], truths: Mapping[int, str]
) -> list[tuple[Finding, list[Trial]]]:
    """Most harmful first, each with the trials that show it best. `truths` has the right class of each mistake."""
    by_suspect, scores = defaultdict(list), defaultdict[int, dict[int, float]](dict)
    for trial, outcome in outcomes.items():
        by_suspect[trial.suspect].append(trial)
        scores[suspects[trial.suspect].lean.target][trial.input] = outcome.score
    judged = []
    for position, trials in sorted(by_suspect.items()):
        suspect, own = suspects[position], {trial: outcomes[trial] for trial in trials}
        if any(trial.is_evidence for trial in trials):
            least = _SMALLEST * float(np.std(list(scores[suspect.lean.target].values())))
            judged.append(
                (_finding(survey, suspect, own, truths, least, len(suspects)), _examples(suspect, own, truths))
            )
    return sorted(judged, key=lambda one: (not one[0].confirmed, -(one[0].flip_rate or 0), -abs(one[0].effect)))


def _finding(
    survey: Survey,
    suspect: Suspect,
    outcomes: dict[Trial, Outcome],
    truths: Mapping[int, str],
    least: float,
    tests: int,
) -> Finding:
    evidence = {trial: outcome for trial, outcome in outcomes.items() if trial.is_evidence}
    (label, turn), count = survey.class_of(suspect.lean), len(evidence)
    effect, error, freedom = _mean_effect(evidence)
    is_sure = error is not None and above_noise(np.full(tests, effect), np.array(error), freedom)[0]
    is_sure = is_sure and (not survey.editor.holds_anything or _donors_agree(evidence, suspect.lean.sign))

    def tally(edit: str) -> Tally | None:
        own = [outcome for trial, outcome in evidence.items() if trial.edit == edit]
        mean = turn * sum(outcome.effect for outcome in own) / max(len(own), 1)
        return Tally(trials=len(own), effect=mean, flips=sum(outcome.flips for outcome in own)) if own else None

    def names(numbers: list[int]) -> list[str]:
        return [survey.inputs[number].name for number in sorted(numbers)]

    mistakes = [number for number in suspect.inputs if number in truths and survey.leans[number] == suspect.lean]
    has_classes = all(outcome.before for outcome in evidence.values())
    return Finding(
        kind=suspect.kind,
        name=suspect.name,
        class_=label,
        inputs=names(suspect.inputs),
        effect=turn * effect,
        stderr=error,
        flip_rate=sum(outcome.flips for outcome in evidence.values()) / count if has_classes else None,
        confirmed=bool(is_sure and suspect.lean.sign * effect > least),
        members=suspect.members,
        proposed_by=names(suspect.proposers),
        removed=tally("remove"),
        inserted=tally("insert"),
        mistakes=names(mistakes),
        mended=names([trial.input for trial, outcome in outcomes.items() if _mends(trial, outcome, truths)]),
    )


def _mean_effect(evidence: dict[Trial, Outcome]) -> tuple[float, float | None, int]:
    """With its error and degrees of freedom. Removals and insertions are strata: the error is √Σ nₖsₖ² / n."""
    strata = [[one.effect for trial, one in evidence.items() if trial.edit == edit] for edit in get_args(Intervention)]
    varying, count = [own for own in strata if len(own) > 1], len(evidence)
    freedom = sum(len(own) - 1 for own in varying)
    # A lone trial is taken to vary as the others do.
    variances = [np.var(own if len(own) > 1 else varying[0], ddof=1) * len(own) for own in strata if varying]
    return sum(map(sum, strata)) / count, float(np.sqrt(sum(variances))) / count if varying else None, freedom


def _donors_agree(evidence: dict[Trial, Outcome], sign: int) -> bool:
    """A donor's insertions repeat one piece, so each donor counts once, in a one-sided t test. It needs no correction
    for the number of suspects: both tests must pass, and the other has it (Berger, 1982)."""
    by_donor = defaultdict(list)
    for trial, outcome in evidence.items():
        if trial.donor is not None:
            by_donor[trial.donor].append(sign * outcome.effect)
    mean, error = mean_and_error([float(np.mean(own)) for own in by_donor.values()])
    return mean is None or error is None or mean > t_threshold(len(by_donor) - 1) * error


def _mends(trial: Trial, outcome: Outcome, truths: Mapping[int, str]) -> bool:
    is_right = outcome.after is not None and outcome.after.top_label == truths.get(trial.input)
    return trial.edit == "remove" and outcome.flips and is_right


def _examples(suspect: Suspect, outcomes: dict[Trial, Outcome], truths: Mapping[int, str]) -> list[Trial]:
    def telling(trial: Trial) -> tuple[bool, bool, float]:
        outcome = outcomes[trial]
        return _mends(trial, outcome, truths), outcome.flips, suspect.lean.sign * outcome.effect

    ranked = sorted(outcomes, key=telling, reverse=True)
    return [
        trial for edit in get_args(Intervention) for trial in [one for one in ranked if one.edit == edit][:_EXAMPLES]
    ]
