"""The output folder: results appear whole or not at all, and a user's own files in it are never lost."""

import contextlib
import filecmp
import itertools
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

from rle_cli.errors import InputError, MisfitError, StorageError, UsageError, cause
from rle_cli.folders import CHECKSUMS_FILE, RECORD_FILE, WORK_FOLDER
from rle_cli.results.files import read_result
from rle_cli.results.own_files import checksums_file, is_own_file, read_checksums
from rle_cli.results.result import Result

_HOST = re.sub(r"\W", "-", socket.gethostname())
# A random name, and the machine's, which the first release left out.
_STAGING_NAME = re.compile(r"[0-9a-f]{32}(@(?P<host>.+))?")
# Longer than any run is expected to go without saving a result.
_SECONDS_TO_ABANDONED = 7 * 24 * 3600


def folder_name(input_name: str, is_path: bool, method: str, target: str | None, fingerprint: str) -> str:
    """Readable at the front; the fingerprint at the end keeps different results apart."""
    pieces = (_input_slug(input_name, is_path), method, _slug(target or "", 20), fingerprint[:10])
    return "_".join(piece for piece in pieces if piece)


def is_folder_of_a_file(folder: str, input_name: str, method: str) -> bool:
    """Whether a result's folder is named as for a file. A typed text may look like a path, but is named whole."""
    as_file, as_text = (f"{_input_slug(input_name, is_path)}_{method}_" for is_path in (True, False))
    return folder.startswith(as_file) and not folder.startswith(as_text)


def _input_slug(input_name: str, is_path: bool) -> str:
    stem = input_name
    if is_path:
        # An extension in the middle of the name would only be noise.
        stem = re.sub(r"\.\w+(?=$|[:#]\d+$)", "", PurePath(input_name).name)
    return _slug(stem, 48) or "input"


def _slug(text: str, most: int) -> str:
    words = re.sub(r"[^\w]+", "-", text).strip("-")
    if len(words) > most:  # a line's number is at the end
        words = f"{words[: most - 9]}-{words[-8:]}"
    # File systems limit a name's bytes, not its characters.
    return words.encode()[: 2 * most].decode(errors="ignore")


@contextlib.contextmanager
def storing(destination: Path) -> Iterator[None]:
    """Turn a failure to write into a StorageError that names the destination."""
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"cannot write {destination}: {cause(error)}. Finished results are intact; run again to go on."
        ) from error


def write_file(path: Path, data: bytes) -> None:
    """Replace one file in one step. The caller has made sure that what lies there is rle's own."""
    staged = path.with_name(f".{uuid.uuid4().hex}.tmp")
    with storing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            _write_through(staged, data)
            staged.replace(path)
        finally:
            staged.unlink(missing_ok=True)


def write_files(folder: Path, files: dict[str, bytes]) -> list[Path]:
    """Add files to one of rle's folders. A user's file in the way is renamed; returns the new paths of those."""
    if not files:
        return []
    kept = []
    with storing(folder):
        checksums = read_checksums(folder)
    for name, data in files.items():
        path = folder / name
        with storing(path):
            if os.path.lexists(path) and not (_holds(path, data) or is_own_file(path, checksums)):
                kept.append(path.rename(_name_for_kept(path)))
        write_file(path, data)
    write_file(folder / CHECKSUMS_FILE, checksums_file(files, checksums))
    return kept


def _holds(path: Path, data: bytes) -> bool:
    return _is_plain_file(path) and path.read_bytes() == data


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _name_for_kept(path: Path) -> Path:
    """overlay.kept.png for overlay.png, or if that is taken, overlay.kept-2.png and so on."""
    marks = itertools.chain(["kept"], (f"kept-{number}" for number in itertools.count(2)))
    candidates = (path.with_name(f"{path.stem}.{mark}{path.suffix}") for mark in marks)
    return next(candidate for candidate in candidates if not os.path.lexists(candidate))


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
    """Saves folders in an output folder, which other processes may be writing too.

    Each process stages in a folder of its own under `.rle`, and holds that folder's lock while it lives.
    """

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
        """Make a folder of these files in one step. If it replaces one, a user's files in that are carried over."""
        final = self.root / name
        staged = self._staging / name
        replaced = self._staging / "replaced" / name
        if final.is_symlink() or final.is_file():
            raise MisfitError(
                f"{final} is in the way: it is a file or a symbolic link. Move it, or choose another --out."
            )
        files = files | {CHECKSUMS_FILE: checksums_file(files)}
        with storing(final), self._saving:
            replaced.parent.mkdir(parents=True, exist_ok=True)
            staged.mkdir()
            # The record goes last, so that even a search of the staging area finds no half result.
            for filename in sorted(files, key=lambda filename: filename == RECORD_FILE):
                _write_through(staged / filename, files[filename])
            with self.lock:
                if final.exists():
                    final.rename(replaced)
                staged.rename(final)
                if replaced.exists():
                    _retire(replaced, final)
        return final

    def _clear_abandoned(self) -> None:
        for folder in list(self._work.iterdir()):
            if _is_abandoned_staging(folder):
                self._clear(folder)

    def _clear(self, staging: Path) -> None:
        # A process that was killed in `save` may have left a finished result here, or a user's files.
        for replaced in list(staging.glob("replaced/*")):
            final = self.root / replaced.name
            if final.exists():
                _retire(replaced, final)
            else:
                replaced.rename(final)
        shutil.rmtree(staging, ignore_errors=True)


def _retire(replaced: Path, final: Path) -> None:
    """Move the user's files from a replaced folder into its successor, and delete the rest."""
    checksums = read_checksums(replaced)
    foreign = [path for path in sorted(replaced.iterdir()) if not is_own_file(path, checksums)]
    for path in foreign:
        destination = final / path.name
        if not os.path.lexists(destination):
            path.rename(destination)
        elif not (_is_plain_file(path) and filecmp.cmp(path, destination, shallow=False)):
            path.rename(_name_for_kept(destination))
    # Moved out first: half deleted, its files could no longer be told from a user's.
    discarded = replaced.rename(replaced.parent.with_name(uuid.uuid4().hex))
    shutil.rmtree(discarded, ignore_errors=True)


def _is_abandoned_staging(folder: Path) -> bool:
    name = _STAGING_NAME.fullmatch(folder.name)
    if name is None or folder.is_symlink() or not folder.is_dir():
        return False
    # Some network mounts keep locks to one machine, so another's folder is left until it is old.
    is_another_machines = name["host"] not in (None, _HOST)
    if is_another_machines and time.time() - folder.stat().st_mtime < _SECONDS_TO_ABANDONED:
        return False
    try:
        with FileLock(folder / "alive", timeout=0):
            return True
    except Timeout:
        return False
