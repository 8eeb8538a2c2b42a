"""The one place where a user's bytes become text."""

from pathlib import Path
from typing import BinaryIO

from rle_cli import limits
from rle_cli.errors import InputError, cause
from rle_cli.notices import Notice


def size_problem(size: int, limit: int) -> str | None:
    return f"is larger than the limit of {limit // limits.MEGABYTE:,} MB" if size > limit else None


def read_stream(stream: BinaryIO, limit: int) -> bytes:
    """For a pipe, which has no size to check beforehand."""
    data = stream.read(limit + 1)
    if problem := size_problem(len(data), limit):
        raise InputError(problem)
    return data


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        if problem := size_problem(path.stat().st_size, limit):
            raise InputError(problem)
        with path.open("rb") as file:
            return file.read() if path.is_file() else read_stream(file, limit)
    except OSError as error:
        raise InputError(f"cannot be read: {cause(error)}") from error


def decode(data: bytes, encoding: str | None = None) -> tuple[str, tuple[Notice, ...]]:
    """The text, and a warning if its encoding had to be assumed."""
    from bs4.dammit import UnicodeDammit  # a quarter of `rle --help`'s time if imported at the top

    decoded = UnicodeDammit(data, [encoding] if encoding else [], user_encodings=["utf-8", "windows-1252"])
    text, used = (decoded.unicode_markup, decoded.original_encoding or "") if data else ("", encoding or "utf-8")
    if text is None or "\0" in text or (encoding and used != encoding):
        raise InputError(f"is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}; give its own --encoding")
    note = Notice(
        "encoding", f"The file is not UTF-8 and was read as {used}. If its letters look wrong, give --encoding."
    )
    return text.replace("\r\n", "\n").replace("\r", "\n"), () if encoding or used.startswith("utf") else (note,)


def read_text(path: Path, limit: int = limits.TEXT_FILE_BYTES) -> str:
    """A file of options, such as a config or a list of labels."""
    return decode(read_bytes(path, limit))[0]
