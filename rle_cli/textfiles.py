"""The one place where a user's bytes become text."""

import re
from pathlib import Path
from typing import BinaryIO

from rle_cli import limits
from rle_cli.errors import InputError, cause
from rle_cli.notices import Notice

# Any bytes can be read as Windows-1252, but its languages never write five accented letters in a row.
_NO_WESTERN_WORD = re.compile("[À-ÿ]{5,20}")


def size_problem(size: int, limit: int) -> str | None:
    """What to say of a file with so many bytes, if that is too many."""
    if size > limit:
        return f"is larger than the limit of {limit // limits.MEGABYTE:,} MB"
    return None


def _check_size(size: int, limit: int) -> None:
    problem = size_problem(size, limit)
    if problem:
        raise InputError(problem)


def read_stream(stream: BinaryIO, limit: int) -> bytes:
    """For a pipe, which has no size to check beforehand."""
    data = stream.read(limit + 1)
    _check_size(len(data), limit)
    return data


def read_bytes(path: Path, limit: int) -> bytes:
    """A file's bytes, if they are no more than `limit`."""
    try:
        _check_size(path.stat().st_size, limit)
        with path.open("rb") as file:
            return file.read() if path.is_file() else read_stream(file, limit)
    except OSError as error:
        raise InputError(f"cannot be read: {cause(error)}") from error


def decode(data: bytes, encoding: str | None = None) -> tuple[str, tuple[Notice, ...]]:
    """The text with plain line breaks, and a warning if its encoding had to be assumed."""
    from bs4.dammit import UnicodeDammit  # a quarter of `rle --help`'s time if imported at the top

    if not data:
        return "", ()
    decoded = UnicodeDammit(data, [encoding] if encoding else [], user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup
    used = decoded.original_encoding or ""
    if text is None or (encoding and used != encoding):
        raise InputError(f"is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}; give its own --encoding")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"is not text: it has a NUL byte on line {line}; remove that or, if the file is UTF-16 with no byte-order "
            "mark, give --encoding utf-16-le"
        )
    if encoding or used.startswith("utf"):
        return text, ()
    if garbled := _NO_WESTERN_WORD.search(text):
        raise InputError(
            f"is not UTF-8, and as {used} it reads {garbled[0]!r}; give its own --encoding, such as cp1251 or gbk"
        )
    assumed = f"The file is not UTF-8 and was read as {used}. If its letters look wrong, give --encoding."
    return text, (Notice("encoding", assumed),)


def read_text(path: Path, limit: int = limits.TEXT_FILE_BYTES) -> str:
    """A file of options, such as a config or a list of labels."""
    return decode(read_bytes(path, limit))[0]
