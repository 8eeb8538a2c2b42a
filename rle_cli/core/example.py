"""One input: named at once, read when its turn comes."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from rle_cli.errors import InputError
from rle_cli.notices import Notice

Content = TypeVar("Content")  # of one field


@dataclass(frozen=True)
class Field:
    """One typed piece of an input, such as a text, a picture or a table's row."""

    name: str
    kind: str  # the name of the modality that cuts and masks it
    content: Any  # only that modality looks inside
    is_fixed: bool = False  # if so, the model always gets it as it is


@dataclass(frozen=True)
class Example:
    """One input, which can travel to another machine. A picture has one field, and a pair of texts has two."""

    name: str
    modality: str  # the one that read it, which decides the models and methods that take it
    sha256: str  # covers the fields, which of them are fixed, and the template
    fields: tuple[Field, ...]  # in the order in which the model takes them
    template: str | None = None  # a text with a {name} slot for each field
    is_path: bool = True  # whether the name starts with a file's path
    background_sha256: str | None = None  # of the rows that stand in for absent columns
    notices: tuple[Notice, ...] = ()  # about how it was read
    answer: str | None = None  # for a language model, the one to explain
    id: str | None = None  # the user's own, from --id-column
    label: str | None = None  # its true class

    @classmethod
    def of(cls, name: str, modality: str, sha256: str, content: Any, /, **details: Any) -> "Example":
        """An input of one field, which is named after its kind."""
        return cls(name, modality, sha256, (Field(modality, modality, content),), **details)

    @property
    def is_plain(self) -> bool:
        """Whether the model takes one field as it is, and not a dict of fields or a filled template."""
        return len(self.fields) == 1 and self.template is None


@dataclass(frozen=True)
class Item:
    """An input that has a name, and is not read yet."""

    name: str
    read: Callable[[], Example]  # raises InputError
    id: str | None = None  # known before it is read, so that a failure has it too

    def tagged(self, **tags: Any) -> "Item":
        """With an `id` or a `label`."""
        if not tags:
            return self
        return Item(self.name, lambda: replace(self.read(), **tags), tags.get("id", self.id))


def sha256(data: bytes) -> str:
    """The checksum, in hexadecimal."""
    return hashlib.sha256(data).hexdigest()


def path_name(path: Path) -> str:
    """One name for a file however it was typed: relative to the current folder if inside it."""
    absolute = Path(os.path.abspath(path))  # resolve would rename symbolic links
    shown = absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else absolute
    return os.fsencode(shown.as_posix()).decode(errors="backslashreplace")


def failed_item(name: str, error: InputError) -> Item:
    """An input that fails when its turn comes, so that the others still run."""

    def read() -> Example:
        raise error

    return Item(name, read)
