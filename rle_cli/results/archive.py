"""Reading back everything under an output folder, or under several that CI put side by side."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from rle_cli.errors import InputError, UsageError, cause
from rle_cli.folders import MANIFEST_FILE, RECORD_FILE, natural_order
from rle_cli.results.explanation import Provenance
from rle_cli.results.files import read_explanation
from rle_cli.results.identity import Observation, Rows, Selection, Slot, column_names, file_of, row_prefix
from rle_cli.results.manifest import Entry, question_of, read_manifest, selection_of
from rle_cli.results.signatures import is_result_folder
from rle_cli.results.staleness import STALE_ERROR, is_marked_stale


@dataclass(frozen=True)
class Stored:
    """One result's folder, and what tells it from the others."""

    folder: Path
    input: str
    selection: Selection
    column: str | None  # the --column names as they were given, joined by commas
    id: str | None
    id_column: str | None
    method: str
    requested_target: str | None
    against: str | None  # --against as it was given
    target: int
    sha256: str
    model: str
    model_source: tuple[str | None, ...] | None  # see `_model_source`
    revision: str
    files: tuple[str, ...]  # the user's files that it may have been made from
    is_stale: bool = False  # whether its model has changed since it was last checked
    current: bool = False  # False where a later run gave this input another result, or failed on it
    is_models_latest: bool = False  # the same, where a later run of another model does not count
    is_removed: bool = False  # whether its file, or its row in that, has been deleted
    has_moved: bool = False  # whether its row now stands elsewhere in its file


@dataclass(frozen=True)
class Archive:
    """An index only: records are read one at a time when needed, which keeps memory flat."""

    results: list[Stored]
    failures: list[tuple[str, str]]  # input, error
    unreadable: list[str]
    failed_ids: dict[str, str]  # of the failures that have one, by input

    def latest(self) -> list[Stored]:
        """Each model's latest results, in the order of their inputs' names."""
        latest = [stored for stored in self.results if stored.is_models_latest]
        return sorted(latest, key=lambda stored: (natural_order(stored.input), stored.selection.columns))

    def has_input(self, path: Path) -> bool:
        """Whether a file has the name of one that a run read. The runs may have started in another folder."""
        files = {file for stored in self.results for file in stored.files}
        files.update(file_of(name) for name, _ in self.failures)
        names = {path.name, os.path.basename(os.path.realpath(path))}
        return any(os.path.basename(file) in names for file in files)


def open_archive(root: Path) -> Archive:
    """Index every result under `root`, and work out which are the latest."""
    if not root.is_dir():
        raise UsageError(f"{root}: no such folder")
    results, manifests, unreadable = _read_all(root)
    entries = [entry for listed in manifests.values() for entry in listed]
    failures = [entry for entry in entries if entry["error"]]
    if not (results or unreadable or failures):
        raise UsageError(f"{root} holds no rle results")
    results = _with_old_revisions_stale(results, manifests)
    oldest_first = _by_age(results, manifests)
    judged = _with_standing(oldest_first, _slots(oldest_first, manifests), failures)
    stale = [stored for stored in judged.values() if stored.is_stale and stored.is_models_latest]
    judged |= {stored.folder: replace(stored, current=False, is_models_latest=False) for stored in stale}
    stale_inputs = sorted({stored.input for stored in stale}, key=natural_order)
    return Archive(
        results=[judged[stored.folder] for stored in results],
        failures=[(entry["input"], entry["error"]) for entry in failures]
        + [(name, STALE_ERROR) for name in stale_inputs],
        unreadable=unreadable,
        failed_ids={stored.input: stored.id for stored in stale if stored.id is not None}
        | {entry["input"]: str(entry["id"]) for entry in failures if entry.get("id") is not None},
    )


def repeated_ids(results: Iterable[Stored]) -> list[str]:
    """The ids that several rows of one file share."""
    counts = Counter(
        (one.id, row_prefix(one.input), one.selection, one.method, one.requested_target, one.against, one.model)
        for one in results
    )
    repeated = {key[0] for key, count in counts.items() if count > 1}
    return sorted((row_id for row_id in repeated if row_id is not None), key=natural_order)


def _read_all(root: Path) -> tuple[list[Stored], dict[Path, list[Entry]], list[str]]:
    """The results, each output folder's entries, and what could not be read."""
    results = []
    manifests = {}
    unreadable = []
    for place, names in _walk(root):
        try:
            if MANIFEST_FILE in names:
                manifests[place] = _read_entries(place)
            if RECORD_FILE in names and is_result_folder(place):
                results.append(_read_stored(place))
        except InputError as error:
            unreadable.append(str(error))
    return results, manifests, unreadable


def _walk(root: Path) -> Iterator[tuple[Path, list[str]]]:
    for place, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield Path(place), names


def _read_entries(out: Path) -> list[Entry]:
    try:
        entries = read_manifest(out / MANIFEST_FILE)
    except OSError as error:
        raise InputError(f"{out / MANIFEST_FILE} cannot be read: {cause(error)}") from error
    for entry in entries:
        if entry["folder"] and not (out / entry["folder"] / RECORD_FILE).is_file():
            entry["error"] = f"its result {entry['folder']} has been deleted; run rle explain again"
    return entries


def _read_stored(folder: Path) -> Stored:
    explanation = read_explanation(folder)
    settings = explanation.provenance.settings
    options = [settings.get(name) for name in ("background", "template", "weights")]
    options += settings.get("labels") or []
    options.append(explanation.provenance.model.name)
    return Stored(
        folder=folder,
        input=explanation.input.name,
        selection=Selection.of(explanation.input.name, settings),
        column=",".join(column_names(explanation.input.name, settings)) or None,
        id=explanation.input.id,
        id_column=settings.get("id_column"),
        method=explanation.provenance.method,
        requested_target=explanation.prediction.requested_target,
        against=settings.get("against"),
        target=explanation.target.index,
        sha256=explanation.input.sha256,
        model=explanation.provenance.model.name,
        model_source=_model_source(explanation.provenance),
        revision=explanation.provenance.model.revision,
        files=(file_of(explanation.input.name), *filter(None, options)),
        is_stale=is_marked_stale(folder),
    )


def _model_source(provenance: Provenance) -> tuple[str | None, ...] | None:
    """What results share if their revisions can be compared: the options that named the model, and rle's version.

    None where --model was not given, as two Python objects may have one name.
    """
    settings = provenance.settings
    if not settings.get("model"):
        return None
    options = [settings.get(name) for name in ("weights", "revision", "endpoint")]
    return provenance.model.name, *options, provenance.environment.versions.get("rle")


def _with_old_revisions_stale(results: list[Stored], manifests: dict[Path, list[Entry]]) -> list[Stored]:
    """A change in a model's own files needs no mark: the last run into a folder shows the revision that it has now."""
    by_folder = {stored.folder: stored for stored in results}
    present: dict[object, str] = {}  # by output folder and model source
    for out, entries in manifests.items():
        for entry in entries:
            stored = by_folder.get(out / entry["folder"]) if entry["folder"] else None
            # An earlier release's entries have no selection. Its folders open as they did then.
            if stored and stored.model_source and selection_of(entry) is not None:
                present[out, stored.model_source] = stored.revision
    judged = []
    for stored in results:
        revision = present.get((stored.folder.parent, stored.model_source), stored.revision)
        judged.append(replace(stored, is_stale=stored.is_stale or stored.revision != revision))
    return judged


def _by_age(results: list[Stored], manifests: dict[Path, list[Entry]]) -> list[Stored]:
    """Oldest first. What a manifest lists counts as later than what none does, as a rerun reuses old folders."""
    listed = {out / entry["folder"] for out, entries in manifests.items() for entry in entries if entry["folder"]}

    def age(stored: Stored) -> tuple[bool, float]:
        return stored.folder in listed, (stored.folder / RECORD_FILE).stat().st_mtime

    return sorted(results, key=age)


def _slots(oldest_first: list[Stored], manifests: dict[Path, list[Entry]]) -> dict[Path, Slot | None]:
    """Where each result's row stands now. Folders side by side may hold other versions of a file, so each is alone."""
    by_out: dict[Path, dict[str, Stored]] = defaultdict(dict)
    for stored in oldest_first:
        by_out[stored.folder.parent][stored.folder.name] = stored
    slots = {}
    for out, results in by_out.items():
        rows = Rows(_observations(results, manifests.get(out, [])))
        for stored in results.values():
            slots[stored.folder] = rows.slot(stored.input, stored.selection, stored.id)
    return slots


def _observations(results: dict[str, Stored], entries: list[Entry]) -> Iterator[Observation]:
    """Oldest first: every result, by its folder's name, and then what the manifest says."""
    selections = defaultdict(set)
    for stored in results.values():
        selections[stored.input].add(stored.selection)
        yield Observation(stored.input, stored.selection, stored.id)
    for entry in entries:
        name = entry["input"]
        version = entry.get("source_version")
        selection = selection_of(entry)
        if entry["folder"] in results:
            stored = results[entry["folder"]]
            yield Observation(name, stored.selection, stored.id, version)
        else:
            for meant in selections[name] if selection is None else [selection]:
                yield Observation(name, meant, entry.get("id"), version, is_removed=entry["status"] == "removed")


def _with_standing(
    oldest_first: list[Stored], slots: dict[Path, Slot | None], failures: list[Entry]
) -> dict[Path, Stored]:
    """Each result by its folder, marked as the latest for its input, or for its input and model, or neither."""
    failures_by_input = defaultdict(list)
    for entry in failures:
        failures_by_input[entry["input"]].append(entry)
    rivals = defaultdict(list)
    for stored in oldest_first:
        rivals[slots[stored.folder], stored.method, stored.requested_target, stored.against].append(stored)
    judged: dict[Path, Stored] = {}
    for (slot, *_), results in rivals.items():
        if slot is None:
            judged |= {stored.folder: replace(stored, is_removed=True) for stored in results}
            continue
        last = results[-1]
        has_failed = any(_is_failure_of(entry, last) for entry in failures_by_input[slot.name])
        last_of_model = {stored.model: stored for stored in results}
        for stored in results:
            is_latest = stored is last_of_model[stored.model] and not (stored is last and has_failed)
            judged[stored.folder] = replace(
                stored,
                current=is_latest and stored is last,
                is_models_latest=is_latest,
                has_moved=stored.input != slot.name,
            )
    return judged


def _is_failure_of(entry: Entry, stored: Stored) -> bool:
    """A failure is of an input or of one method on it; a deleted result is of one target."""
    if entry["folder"] and question_of(entry) != (stored.requested_target, stored.against):
        return False
    return entry["method"] in (None, stored.method) and selection_of(entry) in (None, stored.selection)
