"""What follows when a run sees that a model has changed behind its name.

The run then marks the model's other results as stale, and whichever run checks one of them takes its mark off.

Nobody knows when the model changed, so an earlier shard or xargs run may already have had the new one. The results
that were checked later than the one that showed the change are therefore checked again, newest first, until one
fails. That one is of the old model, and so are all before it.
"""

import os
import threading
from collections.abc import Iterator
from pathlib import Path

from rle_cli.core import Item
from rle_cli.errors import RleError
from rle_cli.folders import MANIFEST_FILE
from rle_cli.results.explanation import Explanation
from rle_cli.results.identity import file_of
from rle_cli.results.manifest import read_manifest
from rle_cli.results.result import Result
from rle_cli.results.staleness import STALE_FILE, STALE_MARK, is_marked_stale
from rle_cli.results.store import Store, stored_result, storing, write_files
from rle_cli.runtime.backends import Backend
from rle_cli.runtime.inputs import Inputs
from rle_cli.runtime.jobs import Job
from rle_cli.runtime.saving import Ready, remove_stale_mark
from rle_cli.runtime.worker import Worker
from rle_cli.settings import DEFAULTS


def model_agrees(backend: Backend, job: Job, stored: list[Result]) -> bool:
    """Ask the model whether it still answers as it did for these results."""
    # Without their pictures and samples, as they may travel to a cluster.
    light = [Result(result.explanation, witness=result.witness) for result in stored]
    return bool(backend.call(Worker.confirm, (job, light)))


class ModelChanges:
    """Is told of each job of a run, and keeps the marks in its output folder."""

    def __init__(self, store: Store | None, backend: Backend) -> None:
        self._store = store
        self._backend = backend
        self._lock = threading.Lock()
        self._checked: set[str] = set()  # the folders of this run's results
        # By the name of each model that has changed: the job that showed it, and the results that may be later.
        self._changes: dict[str, tuple[Job, list[Path]]] = {}

    def note(self, step: Ready) -> None:
        """Call this before a job's results are saved, so that no interruption can lose what they showed."""
        with self._lock:
            self._checked.update(folder.name for folder in step.folders)
            if self._store is None or not step.was_stale or step.job.card.name in self._changes:
                return
            is_known_change = any(map(is_marked_stale, step.folders))
            if not is_known_change:
                self._changes[step.job.card.name] = (step.job, self._mark_others(step, self._store))

    def check_recent_results(self) -> None:
        """At the end of the run, take the mark off the results that other runs got from the new model."""
        for job, newest_first in self._changes.values():
            for folder, own_job, result in _with_jobs(newest_first, job):
                try:
                    if not model_agrees(self._backend, own_job, [result]):
                        break
                except RleError:  # the mark stays, and the input's own run will name the cause
                    break
                remove_stale_mark(folder)

    def _mark_others(self, step: Ready, store: Store) -> list[Path]:
        """Mark the results of the step's model. Returns those that were checked after the step's, newest first."""
        others = [
            folder
            for folder in store.root.iterdir()
            if folder.name not in self._checked and _is_of_model(folder, step.job)
        ]
        manifest = store.root / MANIFEST_FILE
        with storing(manifest), store.lock:
            entries = read_manifest(manifest) if manifest.exists() else []
            for folder in others:
                write_files(folder, {STALE_FILE: STALE_MARK})
        own_names = {folder.name for folder in step.folders}
        marked = {folder.name: folder for folder in others}
        later = []
        for entry in reversed(entries):
            if entry["folder"] in own_names:
                break
            if entry["folder"] in marked:
                later.append(marked[entry["folder"]])
        return later


def _is_of_model(folder: Path, job: Job) -> bool:
    result = stored_result(folder) if folder.is_dir() else None
    if result is None:
        return False
    provenance = result.explanation.provenance
    # Two servers may each have a model of one name.
    return provenance.model.name == job.card.name and provenance.settings.get("endpoint") == job.settings.endpoint


def _with_jobs(folders: list[Path], like: Job) -> Iterator[tuple[Path, Job, Result]]:
    """Each result that is still marked and whose input can be read again, with a job like `like` for that input."""
    items: dict[str, Item] = {}
    for folder in folders:
        result = stored_result(folder) if is_marked_stale(folder) else None
        if result is None:
            continue
        explanation = result.explanation
        try:
            if explanation.input.name not in items:
                items |= {item.name: item for item in _items_of_source(explanation, like)}
            item = items.get(explanation.input.name)
            example = item.read() if item else None
        except RleError:
            continue
        if example and example.sha256 == explanation.input.sha256:
            yield folder, Job(example, like.settings, like.card), result


def _items_of_source(explanation: Explanation, like: Job) -> list[Item]:
    """All the inputs in a result's file, or the text that was typed for it."""
    settings = like.settings.replace(inputs=(), text=(), rows=DEFAULTS["rows"])
    file = file_of(explanation.input.name)
    if os.path.isfile(file):
        settings = settings.replace(inputs=(file,))
    elif explanation.text:
        settings = settings.replace(text=(explanation.text.text,))
    else:
        return []
    return Inputs(settings).items(like.modality, like.card.schema, True)
