"""What is kept between runs, and how model files are identified."""

import contextlib
import functools
import hashlib
import json
import os
import shutil
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import platformdirs

from rle_cli.models.onnx_files import external_data_files

_CHECKSUMS_FILE = "checksums.json"
_VALUE_FILE = "value.json"
_CHUNK_BYTES = 2**20
# What a trainer saves beside a model, and what changes without changing the model.
_NOT_THE_MODEL = ("optimizer", "scheduler", "rng_state", "trainer_state", "training_args", "README", ".")


def cache_path(kind: str, key: Any) -> Path:
    """The place in the cache for a key, which is any JSON value."""
    root = Path(os.environ.get("RLE_CACHE_DIR") or platformdirs.user_cache_dir("rle"))
    digest = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
    return root / kind / digest[:24]


class CacheEntry:
    """A folder of files with their checksums. An entry that was damaged in any way counts as absent."""

    def __init__(self, kind: str, key: Any) -> None:
        self.folder = cache_path(kind, key)

    def is_intact(self) -> bool:
        """Whether the folder holds exactly what was written for this key."""
        try:
            return (self.folder / _CHECKSUMS_FILE).read_bytes() == self._checksums(self.folder)
        except OSError:
            return False

    def write(self, fill: Callable[[Path], object]) -> None:
        """Replace a missing or damaged entry, in one step, with what `fill` puts into an empty folder."""
        # A read-only or full cache, or losing a race to another process, only costs time.
        with contextlib.suppress(OSError, RuntimeError):
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.folder.parent) as scratch:
                staged = Path(scratch, "entry")
                staged.mkdir()
                fill(staged)
                (staged / _CHECKSUMS_FILE).write_bytes(self._checksums(staged))
                if not self.is_intact():
                    self.remove()
                    staged.rename(self.folder)

    def remove(self) -> None:
        """Delete the entry, if the cache can be written."""
        shutil.rmtree(self.folder, ignore_errors=True)
        with contextlib.suppress(OSError):
            self.folder.unlink()  # a file or a link in the folder's place

    def read_json(self) -> Any:
        """The value that `write_json` stored, or None."""
        if not self.is_intact():
            return None
        return json.loads((self.folder / _VALUE_FILE).read_bytes())

    def write_json(self, value: Any) -> None:
        """Store a value in place of any earlier one."""
        self.remove()
        self.write(lambda folder: (folder / _VALUE_FILE).write_text(json.dumps(value), encoding="utf-8"))

    def _checksums(self, folder: Path) -> bytes:
        checksums = {}
        for file in folder.iterdir():
            if file.name != _CHECKSUMS_FILE:
                status = file.stat()
                checksums[file.name] = _crc32(file, (status.st_ino, status.st_size, status.st_ctime_ns))
        return json.dumps({"entry": self.folder.name, "crc32": checksums}, sort_keys=True).encode()


@functools.cache
def _crc32(file: Path, version: tuple[int, ...]) -> int:
    """Computed once for each `version` of a file. Every warm start pays for it, so it is no cryptographic hash."""
    checksum = 0
    with file.open("rb") as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return checksum


def file_revision(*paths: Path) -> str:
    """The SHA-256 of a file, or of several files' own."""
    digests = []
    for path in paths:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    if len(digests) == 1:
        return f"sha256:{digests[0]}"
    combined = hashlib.sha256("".join(digests).encode()).hexdigest()
    return f"sha256:{combined}"


def model_files(path: Path) -> list[Path]:
    """The files that make up a model: a folder's, or a file and the weights that it names.

    Those weights lie in the file's own folder or below it.
    """
    if path.is_dir():
        return sorted(file for file in path.iterdir() if file.is_file() and not file.name.startswith(_NOT_THE_MODEL))
    if path.suffix == ".onnx":
        return [path, *external_data_files(path)]
    return [path]


def hub_revision(repository: str, revision: str | None, *filenames: str) -> str | None:
    """The commit of the hub's locally cached copy."""
    from huggingface_hub import try_to_load_from_cache

    for filename in filenames:
        path = try_to_load_from_cache(repository, filename, revision=revision)
        if isinstance(path, str):
            return Path(path).parent.name
    return None
