"""The one way from inputs to results, for the command line, Python and evaluation."""

import contextlib
import itertools
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from rle_cli.core import Item, Parts
from rle_cli.errors import InputError, UsageError
from rle_cli.folders import RECORD_FILE
from rle_cli.methods.registry import resolve
from rle_cli.modalities.base import Modality
from rle_cli.models.base import ModelCard
from rle_cli.results import format1, manifest
from rle_cli.results.result import Result
from rle_cli.results.store import Store, stored_result, write_files
from rle_cli.runtime.backends import Backend, LocalBackend, ProcessBackend
from rle_cli.runtime.crash_marks import RunMark, dead_marks
from rle_cli.runtime.events import Done, Failed, Watcher
from rle_cli.runtime.inputs import Inputs
from rle_cli.runtime.jobs import Job
from rle_cli.runtime.planning import Plan, make_plan
from rle_cli.runtime.recording import retagged
from rle_cli.runtime.reuse import needs_asking
from rle_cli.runtime.worker import Packed, Worker, picture_files
from rle_cli.settings import Settings

_THREADS = 8  # for jobs in this process
# After a run has died, a job counts as hung if no model call ends within --timeout, plus time for fits and pictures.
_CALL_SECONDS = 120
_OWN_WORK_SECONDS = 20
_SECONDS_TO_SEEM_HUNG = 10  # Ctrl-C after so long a silence may have been pressed because the model hung


@dataclass(frozen=True)
class Ready:
    """An input that has been read, with those of its results that are already stored."""

    job: Job
    finished: list[Result | None]
    parts: Parts | None = None
    was_stale: bool = False  # whether results were stored, but the model no longer answers as it did


class Runner(contextlib.AbstractContextManager["Runner"]):
    """Holds the models for as long as it is open."""

    def __init__(self, settings: Settings, watcher: Watcher | None = None, live_model: Any = None) -> None:
        self.settings, self.watcher = settings, watcher or Watcher()
        self.backend = _open_backend(settings, live_model)
        self._is_open = False
        self._mark: RunMark | None = None
        self._dead_marks: list[Path] = []
        self._last_progress = time.monotonic()

    def __enter__(self) -> Self:
        """From here on, a run that dies makes the next one careful; see `crash_marks`."""
        settings = self.settings
        self._is_open = True
        if not (settings.dry_run or settings.scheduler):
            self._dead_marks = dead_marks(settings.out)
        if self._dead_marks:
            self.backend = ProcessBackend(settings, (settings.timeout or _CALL_SECONDS) + _OWN_WORK_SECONDS)
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        self.backend.abandon()
        if self._mark is None:
            return
        seems_hung = kind is KeyboardInterrupt and time.monotonic() - self._last_progress > _SECONDS_TO_SEEM_HUNG
        is_unfinished = kind is not None and bool(self._dead_marks)
        if seems_hung or is_unfinished or self.backend.has_lost_a_process:
            self._mark.leave()
        else:
            self._mark.remove()
        for path in self._dead_marks:
            path.unlink(missing_ok=True)

    def use(self, settings: Settings) -> None:
        """Go on with other options. A model that none of the changes bears on stays loaded."""
        self.settings = settings
        self.backend.call(Worker.use, settings)

    def describe(self, modality: Modality | None) -> ModelCard:
        return self.backend.call(Worker.describe, modality and modality.name)

    def plan(self, inputs: Inputs) -> Plan:
        return make_plan(self.settings, inputs, self.describe)

    def read(self, plan: Plan) -> Iterator[Ready | Failed]:
        """Each input when its turn comes. A wrong method is refused at once."""
        resolved = {group.card.modality: (resolve(self.settings, group.card), group.card) for group in plan.groups}

        def read(item: Item) -> Ready | Failed:
            try:
                example = item.read()
                return self._ready(Job(example, *resolved[example.modality]))
            except InputError as error:
                return Failed.of(item.name, error)

        return map(read, plan.items)

    def complete(self, job: Job, store: Store | None, shown_as: str | None = None) -> list[Done]:
        """One job, here and now. Without a store, nothing is read or written; without a name, no progress is shown."""
        step = self._confirmed(self._ready(job)) if store else Ready(job, [None] * len(job.targets))
        _enter(outcomes := self._finish(step, self._start(step, shown_as), store), store)
        return outcomes

    def run(self, steps: Iterator[Ready | Failed], store: Store | None) -> None:
        """Many jobs: reading one ahead, and drawing and saving behind. The watcher hears of the outcomes in order."""
        pending: set[Future[None]] = set()
        if store and self._is_open and self._mark is None:
            self._mark = RunMark(store.root)

        def finish(turn: int, rest: Callable[[], list[Done] | Failed]) -> None:
            in_order.add(turn, rest())

        with (
            contextlib.closing(_InOrder(partial(self.report, store=store))) as in_order,
            self.backend.side_by_side(),
            ThreadPoolExecutor(1) as reader,
            ThreadPoolExecutor(max(self.backend.width, _THREADS)) as finishers,
        ):
            try:
                coming = reader.submit(next, steps, None)
                for turn in itertools.count():
                    if (step := coming.result()) is None:
                        break
                    coming = reader.submit(next, steps, None)
                    pending.add(finishers.submit(finish, turn, self._begin(step, store)))
                    pending = _drain(pending, most=self.backend.width)
                _drain(pending, most=0)
            except BaseException:
                # What has been computed is still saved; the rest is dropped.
                self.backend.abandon()
                raise

    def report(self, outcomes: list[Done] | Failed, store: Store | None) -> None:
        """To the manifest and the watcher."""
        _enter(outcomes, store)
        self.watcher.finished(outcomes)

    def _ready(self, job: Job) -> Ready:
        finished: list[Result | None] = []
        for target in job.targets:
            result = None if job.settings.force else stored_result(job.settings.out / job.folder(target))
            is_this_jobs = result and result.explanation.provenance.fingerprint == job.fingerprint(target)
            finished.append(result if is_this_jobs else None)
        return Ready(job, finished, None if all(finished) else self.backend.cut_ahead(job))

    def _confirmed(self, step: Ready) -> Ready:
        """The step without its stored results, if the model no longer answers as it did."""
        stored = [result for result in step.finished if result]
        if not stored or not needs_asking(step.job, stored):
            return step
        self._last_progress = time.monotonic()
        light = [Result(result.explanation, witness=result.witness) for result in stored]  # they may go to a cluster
        if self.backend.call(Worker.confirm, (step.job, light)):
            return step
        return replace(step, finished=[None] * len(step.finished), was_stale=True)

    def _begin(self, step: Ready | Failed, store: Store | None) -> Callable[[], list[Done] | Failed]:
        """Do the main thread's share of a step, and return the rest."""
        if isinstance(step, Failed):
            return lambda: step
        failed = partial(Failed.of, step.job.example.name, method=step.job.settings.method)
        try:
            ready = self._confirmed(step)
            rest = self._start(ready, step.job.example.name)
        except InputError as error:
            return partial(failed, error)

        def finish() -> list[Done] | Failed:
            try:
                return self._finish(ready, rest, store)
            except InputError as error:
                return failed(error)

        return finish

    def _start(self, step: Ready, shown_as: str | None) -> Callable[[], list[Packed]]:
        if all(step.finished):
            return list
        watcher = Watcher() if shown_as is None else self.watcher
        watcher.started(shown_as or "", step.job.budget)

        def advance(calls: int) -> None:
            self._last_progress = time.monotonic()
            watcher.advance(calls)

        self._last_progress = time.monotonic()
        return self.backend.start(step.job, step.parts, advance)

    def _finish(self, step: Ready, rest: Callable[[], list[Packed]], store: Store | None) -> list[Done]:
        job, fresh, outcomes = step.job, rest(), []
        for position, (target, stored) in enumerate(zip(job.targets, step.finished, strict=True)):
            if stored and (explanation := retagged(stored.explanation, job)) is not stored.explanation:
                stored = replace(stored, explanation=explanation)
                write_files(job.settings.out / job.folder(target), {RECORD_FILE: format1.dump(explanation)})
            done = Done(
                stored or fresh[position][0], job.settings.out / job.folder(target), bool(stored), step.was_stale
            )
            names = [f"{name}.{job.settings.picture_format}" for name in done.explanation.figure_names]
            if stored and not all((done.folder / name).exists() for name in names):
                write_files(done.folder, picture_files(stored, job.settings))
            elif store and not stored:
                store.save(done.folder.name, fresh[position][1])
            outcomes.append(done)
        return outcomes


class _InOrder:
    """Passes on what several threads bring, one at a time and by their turns."""

    def __init__(self, receiver: Callable[[Any], None]) -> None:
        self._receiver, self._next, self._early, self._lock = receiver, 0, dict[int, Any](), threading.Lock()

    def add(self, turn: int, value: Any) -> None:
        with self._lock:
            self._early[turn] = value
            while self._next in self._early:
                self._next += 1
                self._receiver(self._early.pop(self._next - 1))

    def close(self) -> None:
        """Passes on what is waiting for a turn that an interruption has lost."""
        for turn in sorted(self._early):
            self._receiver(self._early.pop(turn))


def _enter(outcomes: list[Done] | Failed, store: Store | None) -> None:
    if isinstance(outcomes, Failed):
        entries = [manifest.failed_entry(outcomes.input, outcomes.method, outcomes.error)]
    else:
        entries = [manifest.done_entry(done.explanation, done.folder.name) for done in outcomes]
    if store:
        for entry in entries:
            manifest.append(store, entry)


def _open_backend(settings: Settings, live_model: Any) -> Backend:
    several = "," in settings.device
    if not settings.scheduler:
        return ProcessBackend(settings) if several else LocalBackend(settings, live_model)
    if several:
        raise UsageError("with --scheduler, start one Dask worker for each card and name one --device")
    try:
        from rle_cli.runtime.cluster import ClusterBackend
    except ImportError as error:
        raise UsageError(
            "--scheduler needs the cluster extra; in rle's folder, run: pip install '.[cluster]'"
        ) from error
    return ClusterBackend(settings)


def _drain(pending: set[Future[None]], most: int) -> set[Future[None]]:
    """Wait until at most `most` are left, and raise what the finished ones raised."""
    while True:
        done, pending = wait(pending, None if len(pending) > most else 0, FIRST_COMPLETED)
        for future in done:
            future.result()
        if len(pending) <= most:
            return pending
