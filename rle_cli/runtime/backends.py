"""Where jobs run: in this process, or in one process for each device."""

import importlib
import queue
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from typing import Any

from typing_extensions import override

from rle_cli.child_process import ChildLost, ChildProcess, report_progress
from rle_cli.core import Advance, Parts
from rle_cli.errors import InputError, ModelError
from rle_cli.methods.registry import Lazy
from rle_cli.runtime.explaining import explain_job
from rle_cli.runtime.jobs import Job
from rle_cli.runtime.worker import Packed, Worker, pack_all
from rle_cli.settings import Settings

Task = Callable[[Worker, Any], Any]  # one of Worker's methods


class Backend(ABC):
    """Runs the tasks of a `Worker`, wherever that is."""

    width = 1  # how many jobs may be under way when the next is started
    has_lost_a_process = False  # to a crash or a hang

    @abstractmethod
    def call(self, task: Task, argument: Any) -> Any:
        """Have a worker do the task, and wait for it."""

    def call_model(self, task: Task, argument: Any) -> Any:
        """The same for a task that calls a loaded model, and so may hang."""
        return self.call(task, argument)

    def cut_ahead(self, job: Job) -> Parts | None:
        """Work that a second thread can do while the model is busy with the job before."""
        return None

    def start(self, job: Job, parts: Parts | None, advance: Advance) -> Callable[[], list[Packed]]:
        """Do what belongs on the main thread, and return the rest."""
        return lambda: self.call(Worker.run, job)

    def side_by_side(self) -> AbstractContextManager[object]:
        """Within this, the rests that `start` returns are run on threads."""
        return nullcontext()

    @abstractmethod
    def abandon(self) -> None:
        """Stop whatever is still running, so that nobody waits for it."""


class Abandoned(BaseException):
    """Ends a job's thread at its next model call."""


class LocalBackend(Backend):
    """Runs the model in this process.

    Where the model allows it, several jobs run side by side, so that one's fits and pictures are made while the model
    is busy with another's calls. Only a model that has run knows that, so the first job is alone.
    """

    def __init__(self, settings: Settings, live_model: Any) -> None:
        self._worker = Worker(settings, live_model)
        self._abandoned = threading.Event()
        self._overlap: ExitStack | None = None  # what lasts for as long as jobs may run side by side
        self._importing: Future[None] | None = None

    @override
    def call(self, task: Task, argument: Any) -> Any:
        return task(self._worker, argument)

    @override
    @contextmanager
    def side_by_side(self) -> Iterator[None]:
        try:
            with ExitStack() as self._overlap:
                yield
        finally:
            self._overlap = None
            self.width = 1

    @override
    def cut_ahead(self, job: Job) -> Parts | None:
        if not job.modality.cuts_ahead:
            return None
        return job.cut(self._worker.model(job.example.modality))

    @override
    def start(self, job: Job, parts: Parts | None, advance: Advance) -> Callable[[], list[Packed]]:
        model = self._worker.model(job.example.modality)
        if self._overlap and model.jobs_at_once > 1 and job.method.is_thread_safe:
            self._widen(self._overlap, model.jobs_at_once)
            advance_or_end = self._ending_when_abandoned(advance)
            return lambda: pack_all(explain_job(job, model, parts, advance_or_end), job.settings)
        if self._importing is None:
            self._importing = ThreadPoolExecutor(1).submit(_import_ahead, job)
        results = explain_job(job, model, parts, advance)
        return lambda: pack_all(results, job.settings)

    @override
    def abandon(self) -> None:
        self._abandoned.set()
        self._abandoned = threading.Event()  # an Explainer may be used again

    def _widen(self, overlap: ExitStack, jobs_at_once: int) -> None:
        if self.width == 1:  # the limit is the whole process's, so fits on several threads cannot each set it
            from rle_cli.estimators.one_thread import one_thread

            overlap.enter_context(one_thread())
        self.width = jobs_at_once - 1  # beside the one that is being started

    def _ending_when_abandoned(self, advance: Advance) -> Advance:
        abandoned = self._abandoned  # this run's; `abandon` makes a new one for the next

        def advance_or_end(calls: int) -> None:
            if abandoned.is_set():
                raise Abandoned
            advance(calls)

        return advance_or_end


def _import_ahead(job: Job) -> None:
    """The first job's imports take a second, for which a core is free while its model is compiled."""
    if isinstance(job.route.explain, Lazy) and job.method.is_thread_safe:
        job.route.explain.load()
    if job.settings.pictures:
        importlib.import_module("rle_cli.presentation.figures.drawing")


class ProcessBackend(Backend):
    """One process for each device. An input that kills its process fails by name, and a new process goes on."""

    def __init__(self, settings: Settings, silence_limit: float | None = None) -> None:
        """`silence_limit`: after so many seconds without a model call's end, a job counts as hung."""
        devices = settings.device.split(",")
        self.width = len(devices)
        self._silence_limit = silence_limit
        self._is_abandoned = False
        self._processes = [ChildProcess(partial(Worker, settings.replace(device=device))) for device in devices]
        self._idle: queue.SimpleQueue[ChildProcess] = queue.SimpleQueue()
        for process in self._processes:
            self._idle.put(process)

    @override
    def call(self, task: Task, argument: Any) -> Any:
        with self._idle_process() as process:
            return process.call(task, argument)

    @override
    def call_model(self, task: Task, argument: Any) -> Any:
        with self._idle_process() as process:
            return process.call(task, argument, self._silence_limit)

    @override
    def start(self, job: Job, parts: Parts | None, advance: Advance) -> Callable[[], list[Packed]]:
        def run() -> list[Packed]:
            with self._idle_process() as process:
                process.call(Worker.describe, job.example.modality)  # loading may take any time
                return process.call(_run_with_progress, job, self._silence_limit, advance)

        return run

    @contextmanager
    def _idle_process(self) -> Iterator[ChildProcess]:
        process = self._idle.get()
        try:
            if self._is_abandoned:
                raise Abandoned
            yield process
        except ModelError as error:
            if self._is_abandoned:
                raise Abandoned from error
            if isinstance(error, ChildLost):
                self.has_lost_a_process = True
            raise InputError(f"the model {error}") from error
        finally:
            self._idle.put(process)

    @override
    def abandon(self) -> None:
        self._is_abandoned = True
        for process in self._processes:
            process.interrupt()


def _run_with_progress(worker: Worker, job: Job) -> list[Packed]:
    return worker.run(job, report_progress)
