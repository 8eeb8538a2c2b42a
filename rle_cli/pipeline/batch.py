"""A run over many inputs: reading ahead, explaining, and drawing and saving behind."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from rle_cli.errors import InputError
from rle_cli.inputs.items import Item
from rle_cli.inputs.sources import Sources
from rle_cli.methods.registry import resolve
from rle_cli.pipeline.backends import Backend, open_backend
from rle_cli.pipeline.cutting import Cut
from rle_cli.pipeline.events import Done, Failed, Watcher
from rle_cli.pipeline.jobs import Job
from rle_cli.pipeline.planning import Plan, make_plan
from rle_cli.pipeline.row_summaries import RowSummaries
from rle_cli.pipeline.saving import find_finished, reuse, save
from rle_cli.pipeline.worker import Packed
from rle_cli.results import manifest
from rle_cli.results.result import Result
from rle_cli.results.store import Store
from rle_cli.settings import Settings


@dataclass(frozen=True)
class Ready:
    """An input that has been read, with those of its results that are already stored."""

    job: Job
    finished: list[Result | None]
    cut: Cut | None = None


def run_batch(settings: Settings, watcher: Watcher) -> list[Path]:
    """Explain every input. Returns the files that sum up the run."""
    sources = Sources(settings)
    backend = open_backend(settings)
    try:
        plan = make_plan(settings, sources, backend)
        steps = read_inputs(settings, plan, backend.cut_ahead)
        watcher.planned(len(plan.unusable) + sum(len(group.items) for group in plan.groups))
        for notice in plan.notices:
            watcher.notice(notice)
        with Store(settings.out) as store:
            run = _Run(store, backend, watcher)
            run.work_through(_one_ahead(steps))
            manifest.compact(store)
            return run.summaries.write(settings)
    finally:
        backend.abandon()


def read_inputs(settings: Settings, plan: Plan, cut_ahead: Callable[[Job], Cut | None]) -> Iterator[Ready | Failed]:
    # Resolved before the first input is read, so that a wrong method is refused before any work.
    resolved = [
        resolve(settings, group.card.modality, group.has_gradients).replace(inputs=(), text=()) for group in plan.groups
    ]

    def read(item: Item, group: int) -> Ready | Failed:
        try:
            source = item.read()
            job = Job(source, resolved[group], plan.groups[group].card)
            finished = find_finished(job)
            return Ready(job, finished, None if all(finished) else cut_ahead(job))
        except InputError as error:
            return Failed.of(item.name, error)

    queue = [(item, 0) for item in plan.unusable] + [
        (item, number) for number, group in enumerate(plan.groups) for item in group.items
    ]
    return (read(*entry) for entry in queue)


def _one_ahead(steps: Iterator[Ready | Failed]) -> Iterator[Ready | Failed]:
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, steps, None)
        while (step := coming.result()) is not None:
            coming = reader.submit(next, steps, None)
            yield step


class _Run:
    def __init__(self, store: Store, backend: Backend, watcher: Watcher) -> None:
        self._store, self._backend, self._watcher = store, backend, watcher
        self._reporting = threading.Lock()
        self.summaries = RowSummaries()

    def work_through(self, steps: Iterable[Ready | Failed]) -> None:
        width = self._backend.width
        pending: set[Future[None]] = set()
        with ThreadPoolExecutor(width) as finishers:
            try:
                for step in steps:
                    pending.add(finishers.submit(self._finish, step, self._start(step)))
                    pending = _drain(pending, most=width)
                _drain(pending, most=0)
            except BaseException:
                # What this process has already computed is still saved; remote work is dropped.
                self._backend.abandon()
                raise

    def _start(self, step: Ready | Failed) -> Callable[[], list[Packed]] | InputError | None:
        if isinstance(step, Failed) or all(step.finished):
            return None
        self._watcher.started(step.job.input.name, step.job.budget)
        try:
            return self._backend.start(step.job, step.cut, self._watcher.advance)
        except InputError as error:
            return error

    def _finish(self, step: Ready | Failed, rest: Callable[[], list[Packed]] | InputError | None) -> None:
        outcomes = step if isinstance(step, Failed) else self._outcomes(step, rest)
        with self._reporting:
            if isinstance(outcomes, Failed):
                manifest.append(self._store, manifest.failed_entry(outcomes.input, outcomes.method, outcomes.error))
            else:
                for done in outcomes:
                    manifest.append(self._store, manifest.done_entry(done.record, done.folder.name))
                    self.summaries.add(done.record)
            self._watcher.finished(outcomes)

    def _outcomes(self, step: Ready, rest: Callable[[], list[Packed]] | InputError | None) -> list[Done] | Failed:
        job = step.job
        try:
            if isinstance(rest, InputError):
                raise rest
            fresh = rest() if rest else []
        except InputError as error:
            return Failed.of(job.input.name, error, job.method)
        return [
            reuse(job, stored) if stored else save(self._store, job, fresh[position])
            for position, stored in enumerate(step.finished)
        ]


def _drain(pending: set[Future[None]], most: int) -> set[Future[None]]:
    """Wait until at most `most` are left, and raise what the finished ones raised."""
    while True:
        done, pending = wait(pending, None if len(pending) > most else 0, FIRST_COMPLETED)
        for future in done:
            future.result()
        if len(pending) <= most:
            return pending
