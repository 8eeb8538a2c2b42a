"""An audit, from finished explanations to its files."""

import io
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from PIL import Image

from rle_cli.analysis.audit.editor import Thing
from rle_cli.analysis.audit.editors import EDITORS
from rle_cli.analysis.audit.survey import Survey
from rle_cli.analysis.audit.suspects import Suspect, propose
from rle_cli.analysis.audit.trials import Trial, plan_trials
from rle_cli.analysis.audit.truths import confusion_of
from rle_cli.analysis.audit.verdicts import Outcome, judge
from rle_cli.errors import InputError, UsageError
from rle_cli.methods.registry import METHODS, resolve
from rle_cli.results.audit_wording import summary_markdown
from rle_cli.results.findings import AUDIT_FOLDER, Audit, EditedInput, Finding, audit_files, is_named
from rle_cli.results.numbers import counted
from rle_cli.results.store import Store
from rle_cli.run import intervening
from rle_cli.run.events import Done
from rle_cli.run.intervening import Edit
from rle_cli.run.jobs import Job
from rle_cli.run.planning import Plan
from rle_cli.run.runner import Runner


class Auditor:
    """Is told of each explanation as it is made, and then tests what they suggest."""

    def __init__(self, runner: Runner, plan: Plan) -> None:
        if len(plan.groups) != 1:
            raise UsageError("an audit is of one model; name it with --model, or the kind of input with --modality")
        self._runner, self._card = runner, plan.groups[0].card
        self._settings = settings = resolve(runner.settings, self._card)
        if self._card.generates:
            raise UsageError("an audit needs classes or a number, and a language model's answers differ by input")
        if len(settings.target) > 1 or settings.against or not METHODS[str(settings.method)].reads_model:
            raise UsageError("an audit takes at most one --target, no --against, and a method that asks the model")
        self._items = {item.name: item for item in plan.items}
        self._survey, self._folders = Survey(EDITORS[self._card.modality]), dict[str, str]()
        self._pieces: dict[tuple[int, Thing], Any] = {}
        self.pictures: dict[str, bytes] = {}

    def add(self, done: Done) -> None:
        if done.record.input not in self._folders:
            self._survey.add(done.result)
            self._folders[done.record.input], self._scale = done.folder.name, done.record.scale

    def audit(self) -> Audit:
        survey, settings = self._survey, self._settings
        if len(survey.inputs) < 2:
            raise UsageError(f"an audit needs several inputs, and {len(survey.inputs)} could be explained")
        confusion, notes = confusion_of(survey, self._card.labels)
        wrong = set(confusion.mistakes if confusion else ())
        truths = {
            number: str(confusion.class_of[str(one.label)])
            for number, one in enumerate(survey.inputs)
            if confusion and one.name in wrong
        }
        proposed = propose(survey, settings.seed, truths, settings.fail_on)
        self._suspects, trials = plan_trials(survey, proposed, truths, settings.seed)
        self._borrow(trials)
        outcomes, calls = self._intervene(trials, notes)
        findings = [
            finding.model_copy(update={"examples": self._examples(rank, shown, outcomes)})
            for rank, (finding, shown) in enumerate(judge(survey, self._suspects, outcomes, truths), 1)
        ]
        return Audit(
            model=self._card.name,
            method=str(settings.method),
            scale=self._scale,
            results=self._folders,
            ids={one.name: one.id for one in survey.inputs if one.id is not None},
            run_calls=sum(one.calls for one in survey.inputs),
            audit_calls=calls,
            confusion=confusion,
            notes=[*notes, *self._gaps(proposed, findings)],
            findings=findings,
        )

    def save(self, audit: Audit, store: Store) -> Path:
        summary = {"summary.md": summary_markdown(audit).encode(errors="replace")}
        return store.save(AUDIT_FOLDER, audit_files(audit) | summary | self.pictures)

    def _borrow(self, trials: list[Trial]) -> None:
        wanted = defaultdict[int, dict[Thing, None]](dict)
        for trial in trials:
            if trial.donor is not None:
                wanted[trial.donor] |= dict.fromkeys(self._suspects[trial.suspect].things)
        for donor, things in wanted.items():
            pieces = self._ask(intervening.lend, donor, list(things))
            self._pieces |= {(donor, thing): piece for thing, piece in zip(things, pieces, strict=True)}

    def _intervene(self, trials: list[Trial], notes: list[str]) -> tuple[dict[Trial, Outcome], int]:
        by_input = defaultdict(list)
        for trial in trials:
            by_input[trial.input].append(trial)
        outcomes, calls, problems = dict[Trial, Outcome](), 0, []
        self._runner.watcher.testing(len(self._suspects), len(by_input))
        for number, own in sorted(by_input.items()):
            try:
                found, spent = self._ask(intervening.intervene, number, list(map(self._edit, own)))
                outcomes |= zip(own, found, strict=True)
                calls += spent
            except InputError as error:
                problems.append(f"{self._survey.inputs[number].name}: {error}")
            self._runner.watcher.tested()
        notes += [
            f"The edits of {counted(len(problems), 'input')} failed and were left out. {one}" for one in problems[:1]
        ]
        return outcomes, calls

    def _examples(self, rank: int, trials: list[Trial], outcomes: dict[Trial, Outcome]) -> list[EditedInput]:
        examples = []
        for position, trial in enumerate(trials, 1):
            (edited,), outcome = self._ask(intervening.show, trial.input, [self._edit(trial)]), outcomes[trial]
            shown = {"text": edited} if isinstance(edited, str) else {"picture": f"finding-{rank}-{position}.png"}
            if "picture" in shown:
                Image.fromarray(edited).save(buffer := io.BytesIO(), "PNG")
                self.pictures[shown["picture"]] = buffer.getvalue()
            explained = self._survey.inputs[trial.input]
            before, after = (
                said.top_label if said else explained.target.label for said in (outcome.before, outcome.after)
            )
            examples.append(
                EditedInput(
                    input=explained.name, edit=trial.edit, before=before, after=after,
                    prediction_before=outcome.amounts[0], prediction_after=outcome.amounts[1], **shown,
                )
            )  # fmt: skip
        return examples

    def _gaps(self, proposed: list[Suspect], findings: list[Finding]) -> Iterator[str]:
        """What a reader might take to have been tested."""
        if untested := len(proposed) - len(self._suspects):
            yield f"{counted(untested, 'suspect')} went untested for want of calls; raise --permutations."
        if not proposed:
            yield "Nothing stood out from the noise in two inputs or more, so there was nothing to test."
        if findings and not any(finding.confirmed for finding in findings):
            yield "Nothing was confirmed, which does not clear the suspects: more inputs would narrow their errors."
        for name in self._settings.fail_on:
            if not any(is_named(name, finding.kind, finding.members) for finding in findings):
                yield f"--fail-on {name!r} was not tested: it is in no input, or leads in none."

    def _edit(self, trial: Trial) -> Edit:
        suspect = self._suspects[trial.suspect]
        pieces = None if trial.donor is None else [self._pieces[trial.donor, thing] for thing in suspect.things]
        return Edit(suspect.things, suspect.lean, pieces, (self._settings.seed, trial.input))

    def _ask(self, task: Callable[..., Any], number: int, asked: list[Any]) -> Any:
        example = self._items[self._survey.inputs[number].name].read()
        return self._runner.backend.call(task, (Job(example, self._settings, self._card), asked))
