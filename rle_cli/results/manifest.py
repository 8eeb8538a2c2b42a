"""manifest.jsonl: the latest outcome for each input, method and target in an output folder."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rle_cli.results.record import Record
from rle_cli.results.store import Store, storing, write_file
from rle_cli.results.wording import strongest_parts

MANIFEST_FILE = "manifest.jsonl"
Entry = dict[str, Any]


def failed_entry(name: str, method: str | None, error: str | None) -> Entry:
    entry = {"input": name, "status": "failed", "method": method, "requested_target": None, "target": None}
    return entry | {"prediction": None, "top_parts": [], "warnings": [], "folder": None, "error": error}


def done_entry(record: Record, folder: str) -> Entry:
    entry = failed_entry(record.input, record.method, None) | {"status": "done", "folder": folder}
    entry |= {"requested_target": record.requested_target, "target": record.target.label, "warnings": record.warnings}
    return entry | {"prediction": record.prediction, "top_parts": [record.parts[k] for k in strongest_parts(record, 5)]}


def append(store: Store, entry: Entry) -> None:
    path = store.root / MANIFEST_FILE
    with storing(path), store.lock, path.open("ab+") as file:
        file.seek(max(file.tell() - 1, 0))
        torn = file.read(1) not in (b"", b"\n")  # by a process killed in mid-line
        file.write(b"\n" * torn + _line(entry))


@contextlib.contextmanager
def kept_store(root: Path) -> Iterator[Store]:
    """A store whose manifest, at the end, loses the lines that later ones replaced."""
    path = root / MANIFEST_FILE
    with Store(root) as store:
        yield store
        with storing(path), store.lock:
            # Only if there are any: where locks do not reach other machines, a rewrite can lose their newest lines.
            if path.exists() and len(data := b"".join(map(_line, read_manifest(path)))) < path.stat().st_size:
                write_file(path, data)


def read_manifest(path: Path) -> list[Entry]:
    latest: dict[str, list[Entry]] = {}
    for entry in _entries(path):
        earlier = latest.get(entry["input"], [])
        latest[entry["input"]] = [*(old for old in earlier if not _replaces(entry, old)), entry]
    return [entry for entries in latest.values() for entry in entries]


def _replaces(new: Entry, old: Entry) -> bool:
    # An input that could not even be read has no method, and a failure has no one target.
    same_method = None in (new["method"], old["method"]) or new["method"] == old["method"]
    failure = "failed" in (new["status"], old["status"])
    return same_method and (failure or new["requested_target"] == old["requested_target"])


def _entries(path: Path) -> Iterator[Entry]:
    with path.open("rb") as file:
        for line in file:
            try:
                entry = json.loads(line)
            except ValueError:
                continue
            if isinstance(entry, dict) and entry.keys() >= failed_entry("", None, None).keys():
                yield entry


def _line(entry: Entry) -> bytes:
    return json.dumps(entry).encode() + b"\n"
