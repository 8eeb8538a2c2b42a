"""The output folder: results appear whole or not at all, whatever else is writing there."""

import contextlib
import os
import re
import shutil
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Self

from filelock import FileLock, Timeout

from rle_cli.errors import InputError, StorageError, UsageError, cause
from rle_cli.folders import RECORD_FILE, WORK_FOLDER
from rle_cli.results.files import read_result
from rle_cli.results.result import Result

_HOST = re.sub(r"\W", "-", socket.gethostname())
_SECONDS_TO_ABANDONED = 7 * 24 * 3600


def folder_name(input_name: str, is_path: bool, method: str, target: str | None, fingerprint: str) -> str:
    """Readable at the front; the fingerprint at the end keeps different results apart."""
    stem = PurePath(input_name).name if is_path else input_name
    # An extension in the middle of the name would only be noise.
    stem = re.sub(r"\.\w+(?=$|[:#]\d+$)", "", stem) if is_path else stem
    pieces = (_slug(stem, 48) or "input", method, _slug(target or "", 20), fingerprint[:10])
    return "_".join(piece for piece in pieces if piece)


def _slug(text: str, most: int) -> str:
    words = re.sub(r"[^\w]+", "-", text).strip("-")
    if len(words) > most:  # a line's number is at the end
        words = f"{words[: most - 9]}-{words[-8:]}"
    return words.encode()[: 2 * most].decode(errors="ignore")


@contextlib.contextmanager
def storing(destination: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"cannot write {destination}: {cause(error)}. Finished results are intact; run again to go on."
        ) from error


def write_file(path: Path, data: bytes) -> None:
    """Replace one file in one step."""
    staged = path.with_name(f".{uuid.uuid4().hex}.tmp")
    with storing(path):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            _write_through(staged, data)
            staged.replace(path)
        finally:
            staged.unlink(missing_ok=True)


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, data in files.items():
        write_file(folder / name, data)


def _write_through(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def stored_result(folder: Path) -> Result | None:
    """The finished result in a folder. A damaged one counts as not finished."""
    try:
        return read_result(folder)
    except InputError:
        return None


class Store:
    """Each process stages in a folder of its own, and holds that folder's lock while it lives."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._work = root / WORK_FOLDER
        self._staging = self._work / f"{uuid.uuid4().hex}@{_HOST}"
        self._alive = FileLock(self._staging / "alive")
        self.lock = FileLock(self._work / "lock")
        self._saving = threading.Lock()  # a list may hold one input twice

    def __enter__(self) -> Self:
        try:
            self._work.mkdir(parents=True, exist_ok=True)
            with self.lock:
                self._clear_abandoned()
                (self._staging / "replaced").mkdir(parents=True)
                self._alive.acquire()
        except OSError as error:
            raise UsageError(f"--out {self.root} cannot be written: {cause(error)}") from error
        return self

    def __exit__(self, *exception: object) -> None:
        with contextlib.suppress(OSError), self.lock:
            self._alive.release()
            self._clear(self._staging)

    def save(self, name: str, files: dict[str, bytes]) -> Path:
        final, staged, replaced = (self.root / name, self._staging / name, self._staging / "replaced" / name)
        with storing(final), self._saving:
            replaced.parent.mkdir(parents=True, exist_ok=True)
            staged.mkdir()
            # The record goes last, so that even a search of the staging area finds no half result.
            for filename in sorted(files, key=RECORD_FILE.__eq__):
                _write_through(staged / filename, files[filename])
            with self.lock:
                if final.exists():
                    final.rename(replaced)
                staged.rename(final)
            shutil.rmtree(replaced, ignore_errors=True)
        return final

    def _clear_abandoned(self) -> None:
        for staging in filter(Path.is_dir, list(self._work.iterdir())):
            # Some network mounts keep locks to one machine, so another's folder is left until it is old.
            is_foreign = staging.name.partition("@")[2] not in ("", _HOST)
            if is_foreign and time.time() - staging.stat().st_mtime < _SECONDS_TO_ABANDONED:
                continue
            try:
                with FileLock(staging / "alive", timeout=0):
                    pass
            except Timeout:
                continue
            self._clear(staging)

    def _clear(self, staging: Path) -> None:
        # A process killed between the two renames of `save` left a finished result here.
        for replaced in staging.glob("replaced/*"):
            if not (self.root / replaced.name).exists():
                replaced.rename(self.root / replaced.name)
        shutil.rmtree(staging, ignore_errors=True)
