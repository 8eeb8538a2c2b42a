"""One input: named at once, read when its turn comes."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rle_cli import limits
from rle_cli.errors import InputError
from rle_cli.settings import Modality
from rle_cli.textfiles import decode, read_bytes


@dataclass(frozen=True)
class Input:
    """An input's content, which can travel to another machine."""

    name: str
    modality: Modality
    sha256: str
    content: Any  # a picture or its file's bytes, a string, or a Row
    is_path: bool = True  # whether the name starts with a file's path
    background_sha256: str | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Item:
    name: str
    read: Callable[[], Input]  # raises InputError


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def path_name(path: Path) -> str:
    """One name for a file however it was typed: relative to the current folder if inside it."""
    absolute = Path(os.path.abspath(path))  # resolve would rename symbolic links
    shown = absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else absolute
    return os.fsencode(shown.as_posix()).decode(errors="backslashreplace")


def failed_item(name: str, error: InputError) -> Item:
    def read() -> Input:
        raise error

    return Item(name, read)


def image_item(path: Path) -> Item:
    def read() -> Input:
        data = read_bytes(path, limits.IMAGE_FILE_BYTES)
        return Input(path_name(path), "image", sha256(data), data)

    return Item(path_name(path), read)


def text_file_item(path: Path, encoding: str | None) -> Item:
    def read() -> Input:
        data = read_bytes(path, limits.TEXT_FILE_BYTES)
        text, notes = decode(data, encoding)
        return Input(path_name(path), "text", sha256(data), _checked(text.strip()), notes=notes)

    return Item(path_name(path), read)


def text_item(text: str, name: str | None = None, notes: tuple[str, ...] = ()) -> Item:
    """A text with no file of its own is named by its own words."""
    data = text.encode(errors="replace")  # a shell can pass bytes that are not text
    text, checksum = data.decode(), sha256(data)
    label = name or (text if len(text) <= 200 else f"{text[:180]}… {checksum[:8]}")
    return Item(label, lambda: Input(label, "text", checksum, _checked(text), is_path=name is not None, notes=notes))


def _checked(text: str) -> str:
    if len(text) > limits.TEXT_CHARACTERS:
        raise InputError(
            f"has over {limits.TEXT_CHARACTERS:,} characters, the limit for one text; --lines explains each line"
        )
    if not text.strip():
        raise InputError("has no text to explain: it is empty")
    return text
