"""The one place where a user's bytes become text."""

from pathlib import Path

import charset_normalizer

from rle_cli import limits
from rle_cli.errors import InputError, cause


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        too_large = path.stat().st_size > limit
        if not too_large:
            with path.open("rb") as file:
                # A pipe has no size to check beforehand.
                data = file.read() if path.is_file() else file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {cause(error)}") from error
    if too_large or len(data) > limit:
        raise InputError(f"is larger than the limit of {limit // limits.MEGABYTE} MB")
    return data


def decode(data: bytes) -> str:
    match = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"], threshold=100, preemptive_behaviour=False
    ).best()
    if match is None or "\0" in str(match):
        raise InputError("is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return str(match).replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit: int = limits.TEXT_FILE_BYTES) -> str:
    return decode(read_bytes(path, limit))
