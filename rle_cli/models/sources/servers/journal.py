"""The finished calls of the input in hand, on disk, so that an interrupted run does not pay for them again."""

import contextlib
import json
import os
import stat
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rle_cli.core import Array, sha256

_OWNERS_FOLDER = 0o700
_OWNERS_FILE = 0o600
_CHECKSUM_LENGTH = 16


class Scored(NamedTuple):
    """What one model call gave."""

    log_probabilities: Array  # (labels,) or (the answer's characters,)
    tokens: int  # as the server counted them


class Journal:
    """One line for each call: a checksum, the hash of its prompt, and numbers. It holds no text.

    It only saves work. So a damaged line is skipped, and where the file cannot be kept private, none is kept.
    """

    def __init__(self, path: Path | None = None) -> None:
        self.earlier: dict[str, Scored] = {}  # what an earlier run left, by key
        self._times_asked = Counter[str]()
        self._path = None
        if path is None:
            return
        with contextlib.suppress(OSError):
            _make_private(path.parent)
            self._path = path
            self.earlier = _parse(path.read_bytes())

    def next_key(self, question: Any) -> str:
        """`question` is JSON that says what a call asks. A repeated one gets a new key, since a model may be random."""
        digest = sha256(json.dumps(question).encode())
        self._times_asked[digest] += 1
        return f"{digest} {self._times_asked[digest]}"

    def earlier_answers(self, key: str) -> list[Scored]:
        """All that an earlier run got for this key's question."""
        digest, _ = key.split()
        return [scored for other, scored in self.earlier.items() if other.startswith(digest)]

    def add(self, key: str, scored: Scored) -> None:
        """Keep a finished call."""
        if self._path is None:
            return
        entry = json.dumps([key, scored.log_probabilities.tolist(), scored.tokens]).encode()
        with contextlib.suppress(OSError), open(self._path, "ab", opener=_open_private) as file:
            # The line break comes first, since a killed run may have left half a line.
            file.write(b"\n" + _checksum(entry) + b" " + entry)

    def clear(self) -> None:
        """Forget every call."""
        self.earlier = {}
        if self._path is None:
            return
        try:
            self._path.unlink(missing_ok=True)
        except OSError:
            self._path = None  # or new calls would stand beside the outdated ones


def _make_private(folder: Path) -> None:
    folder.mkdir(_OWNERS_FOLDER, parents=True, exist_ok=True)
    was_private = stat.S_IMODE(folder.stat().st_mode) == _OWNERS_FOLDER
    folder.chmod(_OWNERS_FOLDER)
    if not was_private:  # earlier releases left their journals, which hold text, open to everyone
        for entry in folder.iterdir():
            if entry.is_file() and not entry.is_symlink():
                entry.chmod(_OWNERS_FILE)


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, _OWNERS_FILE)


def _parse(content: bytes) -> dict[str, Scored]:
    calls = {}
    for line in content.split(b"\n"):
        checksum, _, entry = line.partition(b" ")
        if checksum == _checksum(entry):
            key, log_probabilities, tokens = json.loads(entry)
            calls[key] = Scored(np.array(log_probabilities), tokens)
    return calls


def _checksum(entry: bytes) -> bytes:
    return sha256(entry)[:_CHECKSUM_LENGTH].encode()
