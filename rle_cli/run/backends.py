"""Where jobs run: in this process, or in one process for each device."""

import multiprocessing
import os
import signal
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from rle_cli.core import Advance, Parts
from rle_cli.errors import RleError
from rle_cli.run.explaining import explain_job
from rle_cli.run.jobs import Job
from rle_cli.run.worker import Packed, Worker, pack
from rle_cli.settings import Settings

Task = Callable[[Worker, Any], Any]  # one of Worker's methods


class Backend(ABC):
    width = 1  # how many jobs run at once

    @abstractmethod
    def call(self, task: Task, argument: Any) -> Any:
        """Have a worker do the task, and wait for it."""

    def cut_ahead(self, job: Job) -> Parts | None:
        """Work that a second thread can do while the model is busy with the job before."""
        return None

    def start(self, job: Job, parts: Parts | None, advance: Advance) -> Callable[[], list[Packed]]:
        """Do what belongs on the main thread, and return the rest."""
        return lambda: self.call(Worker.run, job)

    def abandon(self) -> None:  # noqa: B027 (a local run has nothing to stop)
        """Stop whatever is still running, so that nobody waits for it."""


class LocalBackend(Backend):
    def __init__(self, settings: Settings, live_model: Any) -> None:
        self._worker = Worker(settings, live_model)

    def call(self, task: Task, argument: Any) -> Any:
        return task(self._worker, argument)

    def cut_ahead(self, job: Job) -> Parts | None:
        return job.cut(self._worker.model(job.example.modality)) if job.modality.cuts_ahead else None

    def start(self, job: Job, parts: Parts | None, advance: Advance) -> Callable[[], list[Packed]]:
        results = explain_job(job, self._worker.model(job.example.modality), parts, advance)
        return lambda: [pack(result, job.settings) for result in results]


class DeviceBackend(Backend):
    def __init__(self, settings: Settings) -> None:
        devices = settings.device.split(",")
        self.width = len(devices)
        context = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
        unclaimed = context.SimpleQueue()
        for device in devices:
            unclaimed.put(device)
        self._pool = ProcessPoolExecutor(self.width, context, _claim_device, (settings, unclaimed))

    def call(self, task: Task, argument: Any) -> Any:
        try:
            return self._pool.submit(_call_worker, task, argument).result()
        except BrokenProcessPool as error:
            raise RleError("a device's worker process died; run again to go on") from error

    def abandon(self) -> None:
        for child in multiprocessing.active_children():
            child.terminate()
        self._pool.shutdown(cancel_futures=True)


_worker: Worker  # of a DeviceBackend's child process


def _claim_device(settings: Settings, unclaimed: Any) -> None:
    global _worker
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    sys.stdout = sys.stderr
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _worker = Worker(settings.replace(device=unclaimed.get()))


def _end_with_parent() -> None:
    """After `kill -9`, an orphan would hold its card's memory for ever."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _call_worker(task: Task, argument: Any) -> Any:
    return task(_worker, argument)
