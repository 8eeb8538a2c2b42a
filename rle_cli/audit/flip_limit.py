"""--max-flip-rate: the gate passes only if all that might flip too many predictions was tested, and nothing does."""

from collections.abc import Sequence

import numpy as np

from rle_cli.audit.survey import Survey
from rle_cli.audit.suspects import Suspect, not_ruled_out
from rle_cli.audit.trials import FEWEST_TRIALS
from rle_cli.audit.verdicts import Verdict
from rle_cli.presentation.wording.audit import failed_edits_text, finding_name, reliance_text, untouched_text
from rle_cli.presentation.wording.numbers import counted
from rle_cli.results.findings import Gate, GateStatus

# Candidates that the explanations are too noisy to rule out are tested too. Beyond this many, better explanations
# cost fewer calls than their trials would.
_MOST_UNCERTAIN = 200
_LOWEST_QUANTILE = 0.1  # some input always lies right at the boundary, where any effect would flip it
_MOST_NAMED = 5


class FlipLimit:
    """The gate of one --max-flip-rate. `proposed` are all the suspects that stood out."""

    def __init__(self, limit: float, survey: Survey, proposed: list[Suspect], seed: int) -> None:
        self._limit = limit
        self._survey = survey
        uncertain = not_ruled_out(survey, seed, proposed, self._effect_to_exceed_limit())
        self.suspects = proposed + uncertain[:_MOST_UNCERTAIN]  # all of these must be tested
        self._left_out = len(uncertain[_MOST_UNCERTAIN:])

    def check(self, verdicts: list[Verdict], failures: dict[str, str], fixed: Sequence[str]) -> Gate:
        """From all the audit's verdicts, the errors of the inputs whose edits failed, and the --fixed columns."""
        exceeding = [verdict for verdict in verdicts if (verdict.flip_rate or 0) > self._limit]
        confirmed = [verdict.finding(self._survey, {}) for verdict in exceeding if verdict.is_confirmed]
        if confirmed:
            sentences = [reliance_text(finding) for finding in confirmed[:_MOST_NAMED]]
            if len(confirmed) > _MOST_NAMED:
                sentences.append(f"Confirmed findings over the limit: {len(confirmed):,}.")
            return self._gate("failed", " ".join(sentences))
        if failures:
            return self._gate("untested", failed_edits_text(failures))
        shortfall = self._unsuitable_inputs() or self._weak_explanations() or self._weak_trials(verdicts, exceeding)
        if shortfall:
            return self._gate("untested", shortfall)
        tested = counted(len(self.suspects), "suspect")
        detail = f"Of {tested} tested, none is confirmed to flip more than that."
        if fixed:
            detail += f" {untouched_text(fixed)}"
        return self._gate("passed", detail)

    def _gate(self, status: GateStatus, detail: str) -> Gate:
        return Gate(option="--max-flip-rate", value=self._limit, status=status, detail=detail)

    def _effect_to_exceed_limit(self) -> float:
        """To flip a share P of the inputs, an effect must reach the P-quantile of their distances to the boundary."""
        boundary = 0.5 if self._survey.scale == "probability" else 0.0
        distances = [abs(one.output - boundary) for one in self._survey.inputs]
        return float(np.quantile(distances, max(self._limit, _LOWEST_QUANTILE)))

    def _unsuitable_inputs(self) -> str | None:
        survey = self._survey
        if survey.is_regression:
            return (
                "The model gives a number and chooses no class, so nothing can flip. If the number is a logit or a "
                "probability, give --scores; if not, use --fail-on."
            )
        if len(survey.inputs) < FEWEST_TRIALS:
            return f"There are {len(survey.inputs)} inputs, and a test needs {FEWEST_TRIALS}. Audit more inputs."
        if len(set(survey.directions)) == 1:
            return (
                "The model's answer for the explained class is the same on every input, so there is none that a "
                "suspect could be put into to flip it. Audit inputs of several classes."
            )
        return None

    def _weak_explanations(self) -> str | None:
        inputs = self._survey.inputs
        remedy = "Raise --permutations, or use the default --method."
        silent = sum(not one.has_signal for one in inputs)
        if silent > len(inputs) / 2:
            return f"{silent:,} of {len(inputs):,} explanations show no signal, so they propose too little. {remedy}"
        if self._left_out:
            untested = counted(self._left_out, "candidate")
            return f"The explanations are too noisy to rule out {untested} that went untested. {remedy}"
        if not self.suspects:
            return "Nothing stood out in two inputs or more, so nothing was tested. Audit more inputs."
        return None

    def _weak_trials(self, verdicts: list[Verdict], exceeding: list[Verdict]) -> str | None:
        judged = {(verdict.suspect.name, verdict.suspect.direction) for verdict in verdicts if verdict.mean.freedom}
        thin = [one for one in self.suspects if (one.name, one.direction) not in judged]
        doubtful = [verdict for verdict in exceeding if verdict.is_sizeable]
        if doubtful:
            name = finding_name(doubtful[0].finding(self._survey, {}))
            flips = f"{doubtful[0].flip_rate:.0%} of {counted(len(doubtful[0].evidence), 'edit')}"
            return f"The edits of {name} flipped the answer in {flips}, too few to confirm it. Audit more inputs."
        if thin:
            return f"{counted(len(thin), 'suspect')} could not be edited twice in the same way. Audit more inputs."
        return None
