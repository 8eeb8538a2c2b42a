"""manifest.jsonl: the latest outcome for each input, method and target in an output folder."""

import contextlib
import glob
import hashlib
import json
import os
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from rle_cli.folders import MANIFEST_FILE
from rle_cli.results.explanation import Explanation
from rle_cli.results.identity import Selection, file_of, row_prefix
from rle_cli.results.ownership import refuse_clashes
from rle_cli.results.signatures import ENTRY_KEYS, is_torn_entry, parse_entry
from rle_cli.results.store import Store, is_folder_of_a_file, storing, write_file
from rle_cli.settings import Settings

Entry = dict[str, Any]

_KNOWN_KEYS = ENTRY_KEYS | {"id", "against", "column", "sheet", "source_version"}
_TOP_PARTS = 5


def failed_entry(name: str, method: str | None, error: str | None, row_id: str | None = None) -> Entry:
    """For an input that could not be explained. One that could not even be read has no method."""
    entry: Entry = {
        "input": name,
        "status": "failed",
        "method": method,
        "requested_target": None,
        "target": None,
        "prediction": None,
        "top_parts": [],
        "warnings": [],
        "folder": None,
        "error": error,
    }
    if row_id is not None:
        entry["id"] = row_id
    return entry


def done_entry(explanation: Explanation, folder: str) -> Entry:
    """For a result that is stored in the folder of this name."""
    return failed_entry(explanation.input.name, explanation.provenance.method, None) | {
        "status": "done",
        "requested_target": explanation.prediction.requested_target,
        "target": explanation.target.label,
        "prediction": explanation.prediction.value,
        "top_parts": [explanation.parts[index] for index in explanation.strongest_parts(_TOP_PARTS)],
        "warnings": [notice.message for notice in explanation.notices],
        "folder": folder,
        "id": explanation.input.id,
        "against": explanation.provenance.settings.get("against"),
        "column": explanation.provenance.settings.get("column"),
        "sheet": explanation.provenance.settings.get("sheet"),
    }


def selection_of(entry: Entry) -> Selection | None:
    """None for an entry that does not say, as in earlier releases. It then stands for any selection."""
    if "column" not in entry:
        return None
    return Selection.of(entry["input"], entry)


def question_of(entry: Entry) -> tuple[str | None, str | None]:
    """--target and --against as they were given. Results that differ in either do not replace each other."""
    return entry["requested_target"], entry.get("against")


class _RunStore(Store):
    """A store that knows what its run reads, and adds that to the run's entries."""

    def __init__(self, root: Path, settings: Settings | None) -> None:
        super().__init__(root)
        self._selection = settings.model_dump(include={"column", "sheet"}) if settings else {}
        self._source_versions: dict[str, str] = {}

    def completed(self, entry: Entry) -> Entry:
        added = dict(self._selection)
        prefix = row_prefix(entry["input"])
        if prefix and entry.get("id") is not None:
            if prefix not in self._source_versions:
                self._source_versions[prefix] = _source_version(prefix[:-1])
            added["source_version"] = self._source_versions[prefix]
        return entry | {key: value for key, value in added.items() if key not in entry}


def _source_version(path: str) -> str:
    """A file's checksum. A DataFrame has none, so each run is taken to bring a new one."""
    if not os.path.isfile(path):
        return uuid.uuid4().hex[:16]
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


@contextlib.contextmanager
def kept_store(root: Path, settings: Settings | None = None, all_inputs: Sequence[str] = ()) -> Iterator[Store]:
    """A store with a manifest, which at the end loses the lines that later ones replaced.

    `all_inputs` names the inputs of every shard. Unless the run has --rows, they show which rows its files have lost.
    Files that are gone from the folders among its inputs are noted too.
    """
    refuse_clashes(root, "explain")
    path = root / MANIFEST_FILE
    with _RunStore(root, settings) as store:
        if settings and path.exists():
            with storing(path):
                _note_removed_inputs(store, all_inputs, settings)
        yield store
        with storing(path), store.lock:
            if path.exists():
                _drop_replaced_lines(path)


def append(store: Store, entry: Entry) -> None:
    """Add one line, whole, whatever other processes are adding."""
    with storing(store.root / MANIFEST_FILE):
        if isinstance(store, _RunStore):
            entry = store.completed(entry)
        _append_line(store, entry)


def _append_line(store: Store, entry: Entry) -> None:
    with store.lock, (store.root / MANIFEST_FILE).open("ab+") as file:
        file.seek(max(file.tell() - 1, 0))
        if file.read(1) not in (b"", b"\n"):  # a process was killed in mid-line
            file.write(b"\n")
        file.write(json.dumps(entry).encode() + b"\n")


def read_manifest(path: Path) -> list[Entry]:
    """The entries that no later one has replaced, oldest first."""
    entries = [parse_entry(line) for line in path.read_bytes().splitlines()]
    replaced = _replaced_lines(entries)
    return [entry for number, entry in enumerate(entries) if entry and number not in replaced]


def _note_removed_inputs(store: Store, all_inputs: Sequence[str], settings: Settings) -> None:
    entries = read_manifest(store.root / MANIFEST_FILE)
    removed = {"status": "removed"}
    if not settings.rows:
        for name in _lost_inputs(entries, all_inputs, settings):
            append(store, failed_entry(name, None, None) | removed)
    for name in _inputs_of_deleted_files(entries, all_inputs, settings):
        # Without this run's --column and --sheet: the file is gone for all of them.
        _append_line(store, failed_entry(name, None, None) | removed)


def _inputs_of_deleted_files(entries: list[Entry], all_inputs: Sequence[str], settings: Settings) -> list[str]:
    """Earlier inputs whose file lay in a folder that this run has searched, and is there no longer."""
    searched = _searched_folders(settings)
    present = set(map(file_of, all_inputs))
    deleted = []
    for entry in entries:
        name = entry["input"]
        file = file_of(name)
        if entry["status"] == "removed" or file in present:
            continue
        was_searched_for = not searched.isdisjoint(Path(os.path.abspath(file)).parents)
        if was_searched_for and _names_a_file(entry) and _is_gone(file) and _is_gone(name):
            deleted.append(name)
    return list(dict.fromkeys(deleted))


def _searched_folders(settings: Settings) -> set[Path]:
    paths = []
    for given in map(os.path.expanduser, settings.inputs):
        paths += [given] if os.path.lexists(given) else glob.glob(given)
    return {Path(os.path.abspath(path)) for path in paths if os.path.isdir(path)}


def _names_a_file(entry: Entry) -> bool:
    """A typed text or a DataFrame has a name too, which reads as a path in the current folder."""
    if not os.path.splitext(file_of(entry["input"]))[1]:
        return False
    return not entry["folder"] or is_folder_of_a_file(entry["folder"], entry["input"], entry["method"])


def _is_gone(path: str) -> bool:
    """False wherever there is a doubt, as in a folder that cannot be read."""
    if "\\x" in path:  # the name was not UTF-8, and this spelling finds no file
        return False
    try:
        os.lstat(path)
    except (OSError, ValueError) as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _lost_inputs(entries: list[Entry], all_inputs: Sequence[str], settings: Settings) -> list[str]:
    """Earlier inputs from this run's files that are not among its own."""
    present = set(all_inputs)
    # A typed text may end as a row's name does.
    prefixes = {prefix for prefix in set(map(row_prefix, present)) if prefix and os.path.isfile(prefix[:-1])}
    files = {prefix[:-1] for prefix in prefixes}
    options = settings.model_dump(include={"column", "sheet"})
    lost = []
    for entry in entries:
        name = entry["input"]
        if name in present or entry["status"] == "removed":
            continue
        is_lost_row = row_prefix(name) in prefixes and selection_of(entry) in (None, Selection.of(name, options))
        is_mended_file = name in files and entry["status"] == "failed" and entry["method"] is None
        if is_lost_row or is_mended_file:
            lost.append(name)
    return list(dict.fromkeys(lost))


def _drop_replaced_lines(path: Path) -> None:
    """Lines that a user has added, or has added keys to, stay as they are."""
    lines = path.read_bytes().splitlines(keepends=True)
    entries = [parse_entry(line) for line in lines]
    replaced = _replaced_lines(entries)
    kept = []
    for number, (line, entry) in enumerate(zip(lines, entries, strict=True)):
        is_torn = entry is None and is_torn_entry(line)
        is_outdated = entry is not None and number in replaced and entry.keys() <= _KNOWN_KEYS
        if not (is_torn or is_outdated):
            kept.append(line)
    # Only if there are any: where locks do not reach other machines, a rewrite can lose their newest lines.
    if len(kept) < len(lines):
        write_file(path, b"".join(kept))


def _replaced_lines(entries: list[Entry | None]) -> set[int]:
    replaced = set()
    standing: dict[str, dict[int, Entry]] = defaultdict(dict)  # by input, then by line
    for number, entry in enumerate(entries):
        if entry is None:
            continue
        earlier = standing[entry["input"]]
        for old_number, old in list(earlier.items()):
            if _replaces(entry, old):
                replaced.add(old_number)
                del earlier[old_number]
        earlier[number] = entry
    return replaced


def _replaces(new: Entry, old: Entry) -> bool:
    for new_value, old_value in ((new["method"], old["method"]), (selection_of(new), selection_of(old))):
        if None not in (new_value, old_value) and new_value != old_value:
            return False
    # Only a finished result is of one target.
    both_are_done = new["status"] == old["status"] == "done"
    return not both_are_done or question_of(new) == question_of(old)
