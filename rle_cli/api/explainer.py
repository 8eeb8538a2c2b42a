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
from rle_cli.config import read_config
from rle_cli.errors import InputError, MisfitError, UsageError
from rle_cli.methods.registry import METHODS, resolve
from rle_cli.modalities.table import is_frame
from rle_cli.models.source import UNVERSIONED
from rle_cli.results import manifest
from rle_cli.results.findings import Audit
from rle_cli.results.numbers import counted
from rle_cli.results.store import Store
from rle_cli.run.auditing import Auditor
from rle_cli.run.events import Done, Failed, Watcher
from rle_cli.run.jobs import Job
from rle_cli.run.planning import Plan
from rle_cli.run.runner import Runner
from rle_cli.settings import OPTIONS, make_settings


class Explainer:
    """A model, loaded once, with the options of `rle explain`.

    `model` is what --model takes, a function of a batch, a torch module, a transformers pipeline or a fitted
    estimator. `background` may be a DataFrame. Nothing is written unless `out` is given.
    """

    def __init__(self, model: Any = None, **options: Any) -> None:
        if refused := [name for name in options if name in OPTIONS and "python" in OPTIONS[name].not_in]:
            raise UsageError(f"{refused[0]} is an option of the command line only")
        values = read_config(Path(options.pop("config")))[0] if "config" in options else {}
        values = {key: own for key, own in values.items() if key not in OPTIONS or "python" not in OPTIONS[key].not_in}
        background = options.pop("background") if is_frame(options.get("background")) else None
        is_named = model is None or isinstance(model, str | os.PathLike)
        for key, value in (options | {"model": model if is_named else None}).items():
            values |= {} if value is None else {key: os.fspath(value) if isinstance(value, os.PathLike) else value}
        settings, self._stores = make_settings(values, methods=METHODS), "out" in values
        if "," in settings.device:
            raise UsageError("from Python, rle takes one device")
        self._settings = settings if self._stores else settings.replace(pictures=False, force=True)
        self._runner = Runner(self._settings, live_model=None if is_named else model)
        self._given = Given(self._settings, self._runner.describe, background)

    def explain(self, inputs: Any) -> Run:
        """A list of paths, texts or pictures, a folder, or a DataFrame's rows. An input that fails gets a
        warning and is listed in the run's `failures`."""
        explanations: list[Explanation] = []

        def keep(done: Done) -> None:
            explanations.append(public(done.result, done.folder if self._stores else None))

        with self._opened(self._given.many(inputs)) as (plan, store):
            failures = self._run(plan, store, keep)
        return Run(explanations, failures)

    def audit(self, inputs: Any) -> Audit:
        """What `rle audit` finds. With `out`, it is stored for `rle report`."""
        with self._opened(self._given.many(inputs)) as (plan, store):
            auditor = Auditor(self._runner, plan)
            self._run(plan, store, auditor.add)
            audit = auditor.audit()
            if store:
                auditor.save(audit, store)
        return audit

    def _explain_one(self, given: Any) -> Explanation:
        plan = self._given.one(given)
        if len(plan.items) != 1:
            raise UsageError(f"explain takes one input and got {len(plan.items)}; pick one row, or use an Explainer")
        if len(self._settings.target) > 1:
            raise UsageError("explain takes one target; call it once for each target, or use an Explainer")
        try:
            example = plan.items[0].read()
        except InputError as error:
            raise type(error)(f"{plan.items[0].name}: {error}") from error
        with self._opened(plan) as (plan, store):
            card = plan.groups[0].card
            (done,) = self._runner.complete(Job(example, resolve(self._settings, card), card), store)
        return public(done.result, done.folder if store else None)

    @contextlib.contextmanager
    def _opened(self, plan: Plan) -> Iterator[tuple[Plan, Store | None]]:
        if not self._stores:
            yield plan, None
            return
        # Nothing identifies a live function, so it must neither reuse nor replace a stored result.
        unique = f"{UNVERSIONED}-{uuid.uuid4().hex[:12]}"
        groups = [
            replace(group, card=replace(group.card, revision=unique)) if group.card.revision == UNVERSIONED else group
            for group in plan.groups
        ]
        with manifest.kept_store(self._settings.out) as store:
            yield replace(plan, groups=groups), store

    def _run(self, plan: Plan, store: Store | None, keep: Callable[[Done], None]) -> list[tuple[str, str]]:
        self._runner.watcher = watcher = _Collector(keep)
        self._runner.run(self._runner.read(plan), store)
        for first in watcher.failures[:1]:
            if len(watcher.failures) == len(plan.items):
                raise (MisfitError if first.misfit else InputError)(f"{first.input}: {first.error}")
            failed = counted(len(watcher.failures), "input")
            warnings.warn(f"rle could not explain {failed}. {first.input}: {first.error}", stacklevel=3)
        return [(one.input, one.error) for one in watcher.failures]


class _Collector(Watcher):
    def __init__(self, keep: Callable[[Done], None]) -> None:
        self._keep, self.failures = keep, list[Failed]()

    def finished(self, outcomes: list[Done] | Failed) -> None:
        if isinstance(outcomes, Failed):
            self.failures.append(outcomes)
        else:
            for done in outcomes:
                self._keep(done)


def explain(input: Any, model: Any = None, **options: Any) -> Explanation:
    """Explain one input for one target: a path, a text, a PIL image, a uint8 array, or one row of a DataFrame.

    The model and the options are an `Explainer`'s.
    """
    return Explainer(model, **options)._explain_one(input)
