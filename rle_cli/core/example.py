"""One input: named at once, read when its turn comes."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

from rle_cli.errors import InputError
from rle_cli.notices import Notice

Content = TypeVar("Content")


@dataclass(frozen=True)
class Example(Generic[Content]):
    """An input's content, which can travel to another machine. Only its modality looks inside."""

    name: str
    modality: str
    sha256: str
    content: Content
    is_path: bool = True  # whether the name starts with a file's path
    background_sha256: str | None = None
    notices: tuple[Notice, ...] = ()
    answer: str | None = None  # for a language model, the one to explain
    id: str | None = None
    label: str | None = None  # its true class


@dataclass(frozen=True)
class Item:
    name: str
    read: Callable[[], Example]  # raises InputError

    def tagged(self, **tags: Any) -> "Item":
        """With an `id` or a `label`."""
        return Item(self.name, lambda: replace(self.read(), **tags)) if tags else self


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def path_name(path: Path) -> str:
    """One name for a file however it was typed: relative to the current folder if inside it."""
    absolute = Path(os.path.abspath(path))  # resolve would rename symbolic links
    shown = absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else absolute
    return os.fsencode(shown.as_posix()).decode(errors="backslashreplace")


def failed_item(name: str, error: InputError) -> Item:
    def read() -> Example:
        raise error

    return Item(name, read)
