"""Explaining from Python."""

import contextlib
import os
import uuid
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from rle_cli.api.explanations import Explanation, Run, public
from rle_cli.api.given import Given
from rle_cli.audit.auditor import Auditor
from rle_cli.config import read_config
from rle_cli.errors import InputError, MisfitError, UsageError
from rle_cli.methods.registry import METHODS, resolve
from rle_cli.modalities.table import is_frame
from rle_cli.models.source import UNVERSIONED
from rle_cli.results import manifest
from rle_cli.results.audit_wording import gate_text
from rle_cli.results.findings import Audit
from rle_cli.results.numbers import counted
from rle_cli.results.ownership import refuse_clashes
from rle_cli.results.store import Store
from rle_cli.run.events import Done, Failed, Watcher
from rle_cli.run.jobs import Job
from rle_cli.run.planning import Group, Plan
from rle_cli.run.runner import Runner
from rle_cli.settings import OPTIONS, make_settings

Receiver = Callable[[list[Done] | Failed], None]  # is told what came of each input


class Explainer:
    """A model, loaded once, with the options of `rle explain`.

    `model` is what --model takes, a function of a batch, a torch module, a transformers pipeline or a fitted
    estimator. `background` may be a DataFrame. Nothing is written unless `out` is given.
    """

    def __init__(self, model: Any = None, **options: Any) -> None:
        background = None
        if is_frame(options.get("background")):
            background = options.pop("background")
        live_model = None
        if model is None or isinstance(model, str | os.PathLike):
            options["model"] = model
        else:
            live_model = model
        values = _option_values(options)
        self._settings = make_settings(values, methods=METHODS)
        if "," in self._settings.device:
            raise UsageError("from Python, rle takes one device")
        self._stores = "out" in values
        if not self._stores:
            self._settings = self._settings.replace(pictures=False, force=True)
        self._runner = Runner(self._settings, live_model=live_model)
        self._given = Given(self._settings, self._runner.describe, background)

    def explain(self, inputs: Any) -> Run:
        """Explain a list of paths, texts or pictures, a folder, or a DataFrame's rows.

        An input that fails gets a warning and is listed in the run's `failures`.
        """
        explanations: list[Explanation] = []

        def keep(outcomes: list[Done] | Failed) -> None:
            if not isinstance(outcomes, Failed):
                explanations.extend(map(self._public, outcomes))

        self._refuse_clashes("explain")
        plan = self._identified(self._given.many(inputs))
        with self._store(plan) as store:
            failures = self._run(plan, store, keep)
        return Run(explanations, failures)

    def audit(self, inputs: Any) -> Audit:
        """What `rle audit` finds. With `out`, it is stored for `rle report`.

        With `fail_on` or `max_flip_rate`, the audit's `passed` says whether the command would exit 0, and its `gates`
        say why. A gate that could not be tested also gets a warning.
        """
        self._refuse_clashes("audit")
        plan = self._identified(self._given.many(inputs))
        auditor = Auditor(self._runner, plan)
        with self._store(plan) as store:
            self._run(plan, store, auditor.add)
            audit = auditor.audit()
            if store:
                auditor.save(audit, store)
        for gate in audit.gates:
            if gate.status == "untested":
                warnings.warn(gate_text(gate), stacklevel=2)
        return audit

    def _explain_one(self, given: Any) -> Explanation:
        self._refuse_clashes("explain")
        plan = self._identified(self._given.one(given))
        if len(plan.items) != 1:
            raise UsageError(f"explain takes one input and got {len(plan.items)}; pick one row, or use an Explainer")
        if len(self._settings.target) > 1:
            raise UsageError("explain takes one target; call it once for each target, or use an Explainer")
        try:
            example = plan.items[0].read()
        except InputError as error:
            raise type(error)(f"{plan.items[0].name}: {error}") from error
        card = plan.groups[0].card
        with self._store(plan) as store:
            (done,) = self._runner.complete(Job(example, resolve(self._settings, card), card), store)
        return self._public(done)

    def _public(self, done: Done) -> Explanation:
        return public(done.result, done.folder if self._stores else None)

    def _refuse_clashes(self, command: str) -> None:
        if self._stores:
            refuse_clashes(self._settings.out, command)

    def _identified(self, plan: Plan) -> Plan:
        """Nothing identifies a live function, so it must neither reuse nor replace a stored result."""
        if not self._stores:
            return plan
        unique = f"{UNVERSIONED}-{uuid.uuid4().hex[:12]}"

        def identified(group: Group) -> Group:
            if group.card.revision != UNVERSIONED:
                return group
            return replace(group, card=replace(group.card, revision=unique))

        return replace(plan, groups=[identified(group) for group in plan.groups])

    @contextlib.contextmanager
    def _store(self, plan: Plan) -> Iterator[Store | None]:
        if not self._stores:
            yield None
            return
        with manifest.kept_store(self._settings.out, self._settings, plan.all_inputs) as store:
            yield store

    def _run(self, plan: Plan, store: Store | None, receive: Receiver) -> list[tuple[str, str]]:
        """Explain the plan's inputs. Returns the name and the error of each that failed."""
        collector = _Collector(receive)
        self._runner.watcher = collector
        self._runner.run(self._runner.read(plan), store)
        failures = collector.failures
        if failures:
            first = f"{failures[0].input}: {failures[0].error}"
            if len(failures) == len(plan.items):
                raise MisfitError(first) if failures[0].misfit else InputError(first)
            warnings.warn(f"rle could not explain {counted(len(failures), 'input')}. {first}", stacklevel=3)
        return [(failed.input, failed.error) for failed in failures]


class _Collector(Watcher):
    def __init__(self, receive: Receiver) -> None:
        self._receive = receive
        self.failures: list[Failed] = []

    def finished(self, outcomes: list[Done] | Failed) -> None:
        if isinstance(outcomes, Failed):
            self.failures.append(outcomes)
        self._receive(outcomes)


def _option_values(options: dict[str, Any]) -> dict[str, Any]:
    """The keywords that are set, on top of the config's values. A config may also hold options for commands."""
    for name in options:
        if _is_for_commands_only(name):
            raise UsageError(f"{name} is an option of the command line only")
    values = {}
    if "config" in options:
        configured = read_config(Path(options["config"]))[0]
        values = {name: value for name, value in configured.items() if not _is_for_commands_only(name)}
    for name, value in options.items():
        if name != "config" and value is not None:
            values[name] = os.fspath(value) if isinstance(value, os.PathLike) else value
    return values


def _is_for_commands_only(name: str) -> bool:
    return name in OPTIONS and "python" in OPTIONS[name].not_in


def explain(input: Any, model: Any = None, **options: Any) -> Explanation:
    """Explain one input for one target: a path, a text, a PIL image, a uint8 array, or one row of a DataFrame.

    The model and the options are an `Explainer`'s.
    """
    return Explainer(model, **options)._explain_one(input)
