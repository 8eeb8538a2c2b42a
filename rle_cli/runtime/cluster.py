"""Running jobs on a Dask cluster that shares no disk with this machine."""

import contextlib
import logging
import tempfile
import threading
import time
import uuid
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import distributed
from typing_extensions import override

from rle_cli import __version__
from rle_cli.errors import InputError, RleError, UsageError, cause
from rle_cli.models.base import ModelCard
from rle_cli.models.cache import model_files
from rle_cli.models.labels import labels_file, read_labels
from rle_cli.models.source import model_path
from rle_cli.runtime.backends import Backend, Task
from rle_cli.runtime.worker import Worker
from rle_cli.settings import Settings

_CONNECT_SECONDS = 15
_WORKER_SECONDS = 120  # how long a cluster may have no worker; one that scales up needs time to start the first
_SECONDS_BETWEEN_CHECKS = 5


class _ModelHost(distributed.WorkerPlugin):
    """Carries the model's files to each Dask worker, late ones too, and keeps the model loaded."""

    def __init__(self, settings: Settings) -> None:
        self.name = f"rle-{uuid.uuid4().hex}"
        self._version = __version__
        self._settings = settings.replace(inputs=(), text=())
        if labels_file(settings.labels):
            self._settings = self._settings.replace(labels=tuple(read_labels(settings.labels)))
        self._model = model_path(settings.model or "")
        try:
            self._files = _read_files(self._model, settings.weights)
        except OSError as error:
            raise UsageError(f"{error.filename} cannot be read: {cause(error)}") from error

    def setup(self, worker: Any) -> None:
        """Dask calls this on each worker: unpack the files there."""
        self._folder = tempfile.TemporaryDirectory(prefix="rle-")
        root = Path(self._folder.name)
        for name, data in self._files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(data)
        self._files = {}
        self._worker = Worker(self._settings_for_copies(root))
        self._busy = threading.Lock()

    def _settings_for_copies(self, root: Path) -> Settings:
        """The settings, with --model and --weights pointing at the files under `root`."""
        settings = self._settings
        if self._model and settings.model:
            model = str(root / "model" / self._model.name)
            if self._model.suffix == ".py":
                function = settings.model.rpartition(":")[2]
                model = f"{model}:{function}"
            settings = settings.replace(model=model)
        if settings.weights:
            settings = settings.replace(weights=root / "weights" / settings.weights.name)
        return settings

    def teardown(self, worker: Any) -> None:
        """Dask calls this when the run or the worker ends."""
        self._folder.cleanup()

    def call(self, task: Task, argument: Any) -> Any:
        if self._version != __version__:
            raise UsageError(f"a worker has rle {__version__} and this machine {self._version}; install the same")
        with self._busy:  # one model serves one job at a time, however many threads the worker has
            return task(self._worker, argument)


def _read_files(model: Path | None, weights: Path | None) -> dict[str, bytes]:
    """What a worker needs to load the model, by its path in the worker's folder."""
    files = {}
    if model:
        for file in model_files(model):
            files[f"model/{file.relative_to(model.parent)}"] = file.read_bytes()
    if weights:
        files[f"weights/{weights.name}"] = weights.read_bytes()
    return files


def _call_host(name: str, task: Task, argument: Any) -> Any:
    try:
        return distributed.get_worker().plugins[name].call(task, argument)
    except RleError as error:  # returned, so that the worker does not log it as its own fault
        return error


class ClusterBackend(Backend):
    """Sends each task to whichever worker of the cluster is free."""

    def __init__(self, settings: Settings) -> None:
        for library in ("distributed", "distributed.client", "tornado", "asyncio"):
            logging.getLogger(library).setLevel(logging.CRITICAL)
        warnings.filterwarnings("ignore", message="Sending large graph")
        self._model_name = settings.model
        self._host = _ModelHost(settings)
        try:
            self._client = distributed.Client(settings.scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UsageError(f"--scheduler {settings.scheduler} cannot be reached: {cause(error)}") from error
        try:
            self._client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            self._client.register_plugin(self._host)
        except Exception as error:  # a time-out, or whatever unpickling raised on a worker
            self._client.close()
            raise UsageError(
                f"--scheduler {settings.scheduler} has no worker that can run rle: {cause(error)}"
            ) from error
        self.width = sum(self._client.nthreads().values())

    @override
    def call(self, task: Task, argument: Any) -> Any:
        try:
            answer = self._await(self._client.submit(_call_host, self._host.name, task, argument, pure=False))
        except distributed.KilledWorker as error:
            raise InputError("every worker that took this input died") from error
        except RleError:
            raise
        except Exception as error:  # a lost scheduler shows as a closed socket, a cancelled task or a closed client
            raise RleError(f"the cluster was lost ({cause(error)}); run again to go on") from error
        if isinstance(answer, RleError):
            raise answer
        if isinstance(answer, ModelCard):
            return self._with_users_path(answer)
        return answer

    def _with_users_path(self, card: ModelCard) -> ModelCard:
        """The record names the user's file, not the worker's copy of it."""
        path = model_path(self._model_name or "")
        if path is None:
            return card
        function = card.name.rpartition(path.name)[2] if path.name else ""
        return replace(card, name=f"{path}{function}")

    def _await(self, future: Any) -> Any:
        """Dask would wait for ever for a worker to come back, or to get under its memory limit."""
        last_seen = time.monotonic()
        while True:
            with contextlib.suppress(TimeoutError):
                return future.result(_SECONDS_BETWEEN_CHECKS)
            workers = self._client.sync(self._client.scheduler.identity, n_workers=-1)["workers"]
            if any(worker["status"] == "running" for worker in workers.values()):
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > _WORKER_SECONDS:
                why = "are paused at their memory limit; start them with --memory-limit 0" if workers else "are gone"
                raise RleError(f"the cluster's workers {why}. Finished results are kept; run again to go on.")

    @override
    def abandon(self) -> None:
        with contextlib.suppress(Exception):  # the scheduler may be gone, and its workers' plugins with it
            if self._client.status == "running":
                self._client.unregister_worker_plugin(self._host.name)
        with contextlib.suppress(Exception):
            self._client.close(timeout=_CONNECT_SECONDS)
