"""Reading back everything under an output folder, or under several that CI put side by side."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rle_cli.errors import InputError, UsageError
from rle_cli.folders import RECORD_FILE, natural_order
from rle_cli.results.files import read_record
from rle_cli.results.manifest import MANIFEST_FILE, read_manifest
from rle_cli.results.record import Record


@dataclass(frozen=True)
class Stored:
    folder: Path
    input: str
    method: str
    requested_target: str | None
    target: int
    sha256: str
    model: str
    current: bool  # False where a later run gave this input another result, or failed on it
    is_models_latest: bool  # the same, where a later run of another model does not count


@dataclass(frozen=True)
class Archive:
    """An index only: records are read one at a time when needed, which keeps memory flat."""

    results: list[Stored]
    failures: list[tuple[str, str]]  # input, error
    unreadable: list[str]

    def latest(self) -> list[Stored]:
        """Each model's latest results, in the order of their inputs' names."""
        return sorted((one for one in self.results if one.is_models_latest), key=lambda one: natural_order(one.input))


def open_archive(root: Path) -> Archive:
    if not root.is_dir():
        raise UsageError(f"{root}: no such folder")
    folders, manifests = [], []
    for place, names in _walk(root):
        folders += [place] * (RECORD_FILE in names)
        manifests += [place] * (MANIFEST_FILE in names)
    entries = [(place, entry) for place in manifests for entry in read_manifest(place / MANIFEST_FILE)]
    for place, entry in entries:
        if entry["folder"] and not (place / entry["folder"] / RECORD_FILE).is_file():
            entry["error"] = f"its result {entry['folder']} has been deleted; run rle explain again"
    listed = {place / entry["folder"] for place, entry in entries if entry["folder"]}
    # A failure is of an input or of one method on it; a deleted result is of one target.
    failed = {
        (entry["input"], entry["method"], entry["requested_target"])[: 3 if entry["folder"] else 2]
        for _, entry in entries
        if entry["error"]
    }
    index, unreadable = [], []
    for folder in folders:
        try:
            index.append((folder, _identity(read_record(folder))))
        except InputError as error:
            unreadable.append(str(error))
    if not (folders or failed):
        raise UsageError(f"{root} holds no rle results")
    # Among results for the same thing, the manifest's choice wins, and else the newest.
    by_age = sorted(index, key=lambda entry: (entry[0] in listed, (entry[0] / RECORD_FILE).stat().st_mtime))
    latest = {identity[:3]: folder for folder, identity in by_age}
    of_model = {(*identity[:3], identity[-1]): folder for folder, identity in by_age}
    results = []
    for folder, identity in index:
        has_failed = {identity[:3], identity[:2], (identity[0], None)} & failed
        is_last = latest[identity[:3]] == folder
        is_models_latest = not has_failed if is_last else of_model[*identity[:3], identity[-1]] == folder
        results.append(Stored(folder, *identity, is_last and not has_failed, is_models_latest))
    return Archive(results, [(entry["input"], entry["error"]) for _, entry in entries if entry["error"]], unreadable)


def _identity(record: Record) -> tuple[str, str, str | None, int, str, str]:
    return (
        record.input,
        record.method,
        record.requested_target,
        record.target.index,
        record.input_sha256,
        record.model.name,
    )


def _walk(root: Path) -> Iterator[tuple[Path, list[str]]]:
    for place, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield Path(place), names
