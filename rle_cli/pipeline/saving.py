"""A job's results in the output folder: finding finished ones, and adding new ones."""

from pathlib import Path

from rle_cli.core import Advance, ignore_progress
from rle_cli.models.base import Model
from rle_cli.pipeline.cutting import Cut
from rle_cli.pipeline.events import Done
from rle_cli.pipeline.explaining import explain_job
from rle_cli.pipeline.jobs import Job
from rle_cli.pipeline.worker import Packed, pack
from rle_cli.results import manifest
from rle_cli.results.result import Result
from rle_cli.results.store import Store, stored_result, write_file


def find_finished(job: Job) -> list[Result | None]:
    """For each target, the stored result of this very input, model and settings."""
    found = [
        None if job.settings.force else stored_result(job.settings.out / job.folder(target)) for target in job.targets
    ]
    return [
        result if result and result.record.fingerprint == job.fingerprint(target) else None
        for result, target in zip(found, job.targets, strict=True)
    ]


def reuse(job: Job, result: Result) -> Done:
    folder = job.settings.out / job.folder(result.record.requested_target)
    expected = ["overlay.png"] + ["relations.png"] * (result.record.relations is not None)
    if job.settings.pictures and not all((folder / name).exists() for name in expected):
        write_pictures(result, folder)
    return Done(result.record, folder, reused=True)


def save(store: Store, job: Job, packed: Packed) -> Done:
    return Done(packed.record, store.save(job.folder(packed.record.requested_target), packed.files), reused=False)


def write_pictures(result: Result, folder: Path) -> None:
    from rle_cli.render.pictures import draw_pictures

    for name, data in draw_pictures(result).items():
        write_file(folder / name, data)


def explain_and_save(
    store: Store, job: Job, model: Model, cut: Cut | None = None, advance: Advance = ignore_progress
) -> tuple[Result, Done]:
    """The whole of one job with one target, for callers that work in sequence."""
    (result,) = find_finished(job)
    if result:
        done = reuse(job, result)
    else:
        (result,) = explain_job(job, model, cut, advance)
        done = save(store, job, pack(result, job.settings.pictures))
    manifest.append(store, manifest.done_entry(done.record, done.folder.name))
    return result, done
