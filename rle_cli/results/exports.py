"""Writing an export, and knowing later whether it is still as rle wrote it.

A CSV file has no place for a checksum, so that lies in a hidden file beside it. Where there is none, as after an
earlier release, the table is compared with the stored results that it names.
"""

import csv
import hashlib
import io
from pathlib import Path

import pandas as pd
from pyarrow import ArrowException

from rle_cli.results.archive import Archive
from rle_cli.results.files import read_explanation
from rle_cli.results.signatures import head, is_export
from rle_cli.results.store import write_file
from rle_cli.results.tidy import WRITERS, tidy_frame


def write_export(path: Path, table: bytes) -> None:
    """Write the table and its checksum. The caller has made sure that what lies there is rle's own."""
    write_file(path, table)
    write_file(_checksum_file(path), _checksum(table))


def is_untouched_export(path: Path, archive: Archive, new_table: bytes) -> bool:
    """Whether replacing a file by `new_table`, which is the export of `archive`, loses nothing of a user's."""
    if not is_export(path):
        return False
    checksum = _checksum(path.read_bytes())
    if checksum == _checksum(new_table):
        return True
    recorded = head(_checksum_file(path))
    if recorded:
        return checksum == recorded
    try:
        return _holds_stored_results(path, archive)
    except (ValueError, csv.Error, ArrowException):  # an edit has left no table
        return False


def _checksum_file(path: Path) -> Path:
    return path.with_name(f".{path.name}.rle-checksum")


def _checksum(table: bytes) -> bytes:
    # git may have changed the line ends.
    return hashlib.sha256(table.replace(b"\r\n", b"\n")).hexdigest().encode()


def _holds_stored_results(path: Path, archive: Archive) -> bool:
    """Whether a table is, cell for cell, the export of the results in its `folder` column."""
    is_parquet = path.suffix.lower() == ".parquet"
    table = pd.read_parquet(path) if is_parquet else pd.read_csv(path, dtype=str)
    stored = {result.folder.name: result.folder for result in archive.results}
    names = list(dict.fromkeys(table["folder"]))
    if not names or not stored.keys() >= set(names):
        return False
    expected = tidy_frame((read_explanation(stored[name]), stored[name]) for name in names)[table.columns]
    if is_parquet:
        return _cells(WRITERS[".csv"](table)) == _cells(WRITERS[".csv"](expected))
    return _cells(path.read_bytes()) == _cells(WRITERS[".csv"](expected))


def _cells(table: bytes) -> list[list[str]]:
    """A CSV file's cells without the apostrophe that guards against formulas, which releases have put differently."""
    rows = csv.reader(io.StringIO(table.decode("utf-8-sig"), newline=""))
    return [[cell.removeprefix("'") for cell in row] for row in rows]
