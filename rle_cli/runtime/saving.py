"""A job's results in the output folder: finding those that are stored, and saving new ones."""

from dataclasses import dataclass, replace
from pathlib import Path

from rle_cli.core import Parts
from rle_cli.folders import RECORD_FILE
from rle_cli.results import format1, manifest
from rle_cli.results.result import Result
from rle_cli.results.staleness import STALE_FILE, is_marked_stale
from rle_cli.results.store import Store, stored_result, storing, write_files
from rle_cli.runtime.events import Done, Failed, Outcome
from rle_cli.runtime.jobs import Job
from rle_cli.runtime.recording import retagged
from rle_cli.runtime.worker import Packed, picture_files


@dataclass(frozen=True)
class Ready:
    """An input that has been read, with those of its results that are already stored."""

    job: Job
    finished: list[Result | None]  # one for each target
    parts: Parts | None = None  # if it has been cut ahead
    was_stale: bool = False  # whether results were stored, but the model no longer answers as it did

    @property
    def folders(self) -> list[Path]:
        """Where each target's result belongs."""
        return [self.job.settings.out / self.job.folder(target) for target in self.job.targets]


def find_stored(job: Job) -> list[Result | None]:
    """For each target, the stored result that has this job's fingerprint, if there is one."""
    finished = []
    for target in job.targets:
        result = None if job.settings.force else stored_result(job.settings.out / job.folder(target))
        is_this_jobs = result and result.explanation.provenance.fingerprint == job.fingerprint(target)
        finished.append(result if is_this_jobs else None)
    return finished


def save_results(step: Ready, fresh: list[Packed], store: Store | None) -> list[Done]:
    """Each target's stored result, or else its fresh one, which is saved."""
    outcomes = []
    for position, (stored, folder) in enumerate(zip(step.finished, step.folders, strict=True)):
        if stored:
            outcomes.append(Done(_brought_up_to_date(stored, step.job, folder), folder, reused=True))
            continue
        result, files = fresh[position]
        if store:
            store.save(folder.name, files)
        outcomes.append(Done(result, folder, reused=False, was_stale=step.was_stale))
    return outcomes


def _brought_up_to_date(stored: Result, job: Job, folder: Path) -> Result:
    """Give a stored result the id and label that its input has now, and any pictures that it lacks."""
    explanation = retagged(stored.explanation, job)
    if explanation is not stored.explanation:
        stored = replace(stored, explanation=explanation)
        write_files(folder, {RECORD_FILE: format1.dump(explanation)})
    pictures = [folder / f"{name}.{job.settings.picture_format}" for name in explanation.figure_names]
    if not all(picture.exists() for picture in pictures):
        write_files(folder, picture_files(stored, job.settings))
    return stored


def record(outcome: Outcome, store: Store | None) -> None:
    """Enter what came of an input in the manifest."""
    if store is None:
        return
    if isinstance(outcome, Failed):
        manifest.append(store, manifest.failed_entry(outcome.input, outcome.method, outcome.error, outcome.id))
        return
    for done in outcome:
        manifest.append(store, manifest.done_entry(done.explanation, done.folder.name))
        # After the entry: a run that marks this result later then sees that it is recent, and checks it.
        remove_stale_mark(done.folder)


def remove_stale_mark(folder: Path) -> None:
    """For a result that has just been made or checked."""
    if is_marked_stale(folder):
        with storing(folder):
            (folder / STALE_FILE).unlink(missing_ok=True)
