"""Texts from files, their lines, a table's column or standard input."""

import sys
from pathlib import Path

from rle_cli import limits
from rle_cli.core import Example, Item, failed_item, path_name, sha256
from rle_cli.errors import InputError
from rle_cli.notices import Notice
from rle_cli.settings import Settings
from rle_cli.textfiles import decode, read_bytes, read_stream


def file_items(path: Path, settings: Settings) -> list[Item]:
    name = path_name(path)
    if settings.column:
        from rle_cli.modalities.table.reading import read_column

        cells, notices = read_column(path, settings.column, settings)
        return [text_item(cell, f"{name}#{number}", notices) for number, cell in settings.picked(cells)]
    if settings.lines:
        return _lines(*decode(read_bytes(path, limits.TEXT_FILE_BYTES), settings.encoding), name, settings)

    def read() -> Example[str]:
        data = read_bytes(path, limits.TEXT_FILE_BYTES)
        text, notices = decode(data, settings.encoding)
        return Example(name, "text", sha256(data), _checked(text.strip()), notices=notices)

    return [Item(name, read)]


def standard_input(settings: Settings) -> list[Item]:
    try:
        text, notices = decode(read_stream(sys.stdin.buffer, limits.TEXT_FILE_BYTES), settings.encoding)
        if not text.strip():
            raise InputError("is empty")
        return _lines(text, notices, None, settings) if settings.lines else [text_item(text.strip(), None, notices)]
    except InputError as error:
        return [failed_item("standard input", error)]


def text_item(text: str, name: str | None = None, notices: tuple[Notice, ...] = ()) -> Item:
    """A text with no file of its own is named by its own words."""
    data = text.encode(errors="replace")  # a shell can pass bytes that are not text
    text, checksum = data.decode(), sha256(data)
    label = name or (text if len(text) <= 200 else f"{text[:180]}… {checksum[:8]}")
    return Item(label, lambda: Example(label, "text", checksum, _checked(text), name is not None, notices=notices))


def _lines(text: str, notices: tuple[Notice, ...], name: str | None, settings: Settings) -> list[Item]:
    if text.rstrip().count("\n") >= limits.INPUTS:
        raise InputError(f"has over {limits.INPUTS:,} lines, the limit for one file")
    lines = [(number, line.strip()) for number, line in settings.picked(text.split("\n", limits.INPUTS))]
    items = [text_item(line, name and f"{name}:{number}", notices) for number, line in lines if line]
    if not items:
        raise InputError("has no text to explain: it is empty")
    return items


def _checked(text: str) -> str:
    if len(text) > limits.TEXT_CHARACTERS:
        raise InputError(
            f"has over {limits.TEXT_CHARACTERS:,} characters, the limit for one text; --lines explains each line"
        )
    if not text.strip():
        raise InputError("has no text to explain: it is empty")
    return text
