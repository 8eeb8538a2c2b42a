"""An audit, from finished explanations to its files."""

import io
from pathlib import Path

from PIL import Image

from rle_cli.audit.editors import EDITORS
from rle_cli.audit.experiment import Experiment
from rle_cli.audit.fail_on import ForbiddenName
from rle_cli.audit.flip_limit import FlipLimit
from rle_cli.audit.labels import confusion_of
from rle_cli.audit.survey import Survey
from rle_cli.audit.suspects import MOST_SUSPECTS, Suspect, propose
from rle_cli.audit.trials import Outcome, plan_all, plan_within_budget
from rle_cli.audit.verdicts import Truths, Verdict, judge
from rle_cli.errors import InputError, UsageError
from rle_cli.methods.registry import METHODS, resolve
from rle_cli.presentation.wording.audit import failed_edits_text, summary_markdown
from rle_cli.presentation.wording.numbers import counted
from rle_cli.results.findings import (
    AUDIT_FOLDER,
    Audit,
    Confusion,
    EditedInput,
    Finding,
    Gate,
    audit_files,
    result_digest,
)
from rle_cli.results.store import Store
from rle_cli.runtime.events import Done, Failed
from rle_cli.runtime.planning import Plan
from rle_cli.runtime.runner import Runner


class Auditor:
    """Is told of each explanation as it is made, and then tests what they suggest and what the user forbids.

    Options that an audit cannot honour are refused when it is made, which comes before the first explanation.
    """

    def __init__(self, runner: Runner, plan: Plan) -> None:
        if len(plan.groups) != 1:
            raise UsageError("an audit is of one model; name it with --model, or the kind of input with --modality")
        self._card = plan.groups[0].card
        self._settings = settings = resolve(runner.settings, self._card)
        if self._card.generates:
            raise UsageError("an audit needs classes or a number, and a language model's answers differ by input")
        if len(settings.target) > 1 or settings.against or not METHODS[str(settings.method)].reads_model:
            raise UsageError("an audit takes at most one --target, no --against, and a method that asks the model")
        if self._card.modality not in EDITORS:
            raise UsageError(f"an audit cannot edit {self._card.modality} input; it takes {', '.join(EDITORS)}")
        self._survey = Survey(EDITORS[self._card.modality])
        self._experiment = Experiment(runner, plan, settings, self._survey)
        self._forbidden = [ForbiddenName(name, self._experiment) for name in dict.fromkeys(settings.fail_on)]
        self._folders: dict[str, str] = {}
        self._digests: dict[str, str] = {}
        self._unexplained: list[Failed] = []
        self._pictures: dict[str, bytes] = {}

    def add(self, outcomes: list[Done] | Failed) -> None:
        """Take in what came of explaining one input."""
        if isinstance(outcomes, Failed):
            self._unexplained.append(outcomes)
            return
        (done,) = outcomes
        name = done.explanation.input.name
        if name not in self._folders:  # a list may hold an input twice
            self._survey.add(done.result)
            self._folders[name] = done.folder.name
            self._digests[name] = result_digest(done.explanation)

    def audit(self) -> Audit:
        """Propose suspects, test them, and check the gates."""
        self._require_several_inputs()
        survey = self._survey
        survey.sort_by_identity()
        confusion, notes = confusion_of(survey, self._card.labels)
        truths = self._truths(confusion)
        verdicts, gates, gaps = self._test(truths)
        findings = [self._finding(verdict, rank, truths) for rank, verdict in enumerate(verdicts, 1)]
        failures = {failed.input: failed.error for failed in self._unexplained} | self._experiment.failures
        return Audit(
            model=self._card.name,
            method=str(self._settings.method),
            scale=survey.scale,
            results={one.name: self._folders[one.name] for one in survey.by_name()},
            result_digests={one.name: self._digests[one.name] for one in survey.by_name()},
            ids={one.name: one.id for one in survey.by_name() if one.id is not None},
            run_calls=sum(one.calls for one in survey.inputs),
            audit_calls=self._experiment.calls,
            confusion=confusion,
            notes=[*notes, *self._failure_notes(), *gaps],
            gates=gates,
            failed_inputs=failures,
            passed=not failures and all(gate.status == "passed" for gate in gates),
            findings=findings,
        )

    def save(self, audit: Audit, store: Store) -> Path:
        """Replace the folder's audit with this one. Returns where it lies."""
        summary = {"summary.md": summary_markdown(audit).encode(errors="replace")}
        return store.save(AUDIT_FOLDER, audit_files(audit) | summary | self._pictures)

    def _require_several_inputs(self) -> None:
        explained = len(self._survey.inputs)
        if explained > 1:
            return
        problem = f"an audit needs several inputs, and {explained} could be explained"
        if not self._unexplained:
            raise UsageError(problem)
        first = self._unexplained[0]
        kind = UsageError if all(failed.misfit for failed in self._unexplained) else InputError
        raise kind(f"{problem}, so nothing was tested. {first.input}: {first.error}")

    def _truths(self, confusion: Confusion | None) -> Truths:
        if confusion is None:
            return {}
        mistakes = set(confusion.mistakes)
        inputs = enumerate(self._survey.inputs)
        return {number: str(confusion.class_of[str(one.label)]) for number, one in inputs if one.name in mistakes}

    def _test(self, truths: Truths) -> tuple[list[Verdict], list[Gate], list[str]]:
        """The verdicts, most harmful first; the gates; and notes on what a reader might take to have been tested."""
        survey = self._survey
        seed = self._settings.seed
        proposed = propose(survey, seed, truths)
        flip_limit = None
        if self._settings.max_flip_rate is None:
            proposed = proposed[:MOST_SUSPECTS]
            suspects, trials = plan_within_budget(survey, proposed, truths, seed)
        else:
            flip_limit = FlipLimit(self._settings.max_flip_rate, survey, proposed, seed)
            suspects = proposed = flip_limit.suspects
            trials = plan_all(survey, suspects, truths, seed)
        outcomes = self._experiment.run(trials, len(suspects))
        on_suspects = judge(survey, suspects, outcomes.measured)

        gates = []
        on_names: list[Verdict] = []
        for forbidden in self._forbidden:
            gate, tested = forbidden.check(on_suspects)
            gates.append(gate)
            on_names += tested
        if flip_limit:
            gates.append(flip_limit.check(_by_harm(on_suspects + on_names), outcomes.failures, self._settings.fixed))
        verdicts = _by_harm(_merged(on_suspects, on_names))
        return verdicts, gates, _gaps(proposed, suspects, verdicts)

    def _failure_notes(self) -> list[str]:
        notes = []
        if self._unexplained:
            notes.append(f"{counted(len(self._unexplained), 'input')} could not be explained, and went untested.")
        if self._experiment.failures:
            notes.append(failed_edits_text(self._experiment.failures))
        return notes

    def _finding(self, verdict: Verdict, rank: int, truths: Truths) -> Finding:
        finding = verdict.finding(self._survey, truths)
        # A gate can add hundreds of suspects, whose pictures would swamp the report.
        if rank > MOST_SUSPECTS and not verdict.is_confirmed:
            return finding
        outcomes = enumerate(verdict.examples(truths), 1)
        examples = [self._example(one, verdict, f"finding-{rank}-{position}.png") for position, one in outcomes]
        return finding.model_copy(update={"examples": examples})

    def _example(self, outcome: Outcome, verdict: Verdict, picture_name: str) -> EditedInput:
        example = EditedInput(
            input=self._survey.inputs[outcome.trial.input].name,
            edit=outcome.trial.edit,
            before=outcome.before.top_label if outcome.before else verdict.label,
            after=outcome.after.top_label if outcome.after else verdict.label,
            prediction_before=outcome.prediction_before,
            prediction_after=outcome.prediction_after,
        )
        edited = self._experiment.show(outcome.trial)
        if isinstance(edited, str):
            return example.model_copy(update={"text": edited})
        buffer = io.BytesIO()
        Image.fromarray(edited).save(buffer, "PNG")
        self._pictures[picture_name] = buffer.getvalue()
        return example.model_copy(update={"picture": picture_name})


def _merged(on_suspects: list[Verdict], on_names: list[Verdict]) -> list[Verdict]:
    """A forbidden name's own test replaces any other of the same feature."""
    own_tests = {(one.suspect.kind, *one.suspect.members): one for one in _by_harm(on_names)[::-1]}
    others = [one for one in on_suspects if (one.suspect.kind, *one.suspect.members) not in own_tests]
    return [*others, *own_tests.values()]


def _by_harm(verdicts: list[Verdict]) -> list[Verdict]:
    return sorted(verdicts, key=lambda verdict: verdict.harm, reverse=True)


def _gaps(proposed: list[Suspect], tested: list[Suspect], verdicts: list[Verdict]) -> list[str]:
    notes = []
    untested = len(proposed) - len(tested)
    if untested:
        reason = "the edits get at most a quarter as many calls as the explanations took"
        notes.append(f"{counted(untested, 'suspect')} went untested for want of calls: {reason}.")
    if not proposed:
        notes.append("Nothing stood out from the noise in two inputs or more, so the audit had no suspect of its own.")
    elif verdicts and not any(verdict.is_confirmed for verdict in verdicts):
        notes.append("Nothing was confirmed, which does not clear the suspects: more inputs would narrow their errors.")
    return notes
