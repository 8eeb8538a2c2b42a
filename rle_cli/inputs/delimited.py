"""The cells of a CSV or TSV file, as spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from rle_cli import limits
from rle_cli.errors import InputError

_DELIMITERS = ",;\t|"
_ROWS_TO_JUDGE_BY = 200

csv.field_size_limit(limits.TEXT_FILE_BYTES)


@dataclass(frozen=True)
class Cells:
    header: list[str]
    rows: list[list[str]]
    lines: list[int]  # each row's line in the file
    delimiter: str


def read_cells(text: str) -> Cells:
    hint = re.match(r'"?sep=(.)"?\n', text)  # Excel's own way to name the delimiter
    if hint:
        text = "\n" + text[hint.end() :]
    delimiter = hint[1] if hint else max(_DELIMITERS, key=lambda candidate: _fitness(text, candidate))
    rows = list(_rows(text, delimiter))
    if not rows:
        raise InputError("is empty")
    start = _header_position([row for _, row in rows[:_ROWS_TO_JUDGE_BY]])
    header, body = rows[start][1], rows[start + 1 :]
    for line, row in body:
        if any(row[len(header) :]) or len(row) < _width(header):
            raise InputError(
                f"has {len(header)} cells in its header on line {rows[start][0]}, but {len(row)} on line {line}"
            )
        row += [""] * (len(header) - len(row))
    filled = [c for c, name in enumerate(header) if name or any(row[c] for _, row in body)]
    names = [header[c] or f"Unnamed: {c}" for c in filled]  # pandas' name for a saved index
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"has two columns named {repeated[0]!r} on line {rows[start][0]}; is that line its header?")
    return Cells(names, [[row[c] for c in filled] for _, row in body], [line for line, _ in body], delimiter)


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, with their line numbers."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    cells = 0
    for raw in reader:
        if (cells := cells + len(raw)) > limits.TABLE_CELLS:
            raise InputError(f"has over {limits.TABLE_CELLS:,} cells, the limit for a table")
        if any(row := [cell.strip() for cell in raw]):
            yield reader.line_num, row


def _fitness(text: str, delimiter: str) -> tuple[int, bool]:
    """How many rows agree on a width above 1. A comma loses a tie, as it may be a decimal one."""
    widths = Counter(len(row) for _, row in islice(_rows(text[: limits.MEGABYTE], delimiter), _ROWS_TO_JUDGE_BY))
    width, agreeing = max(widths.items(), key=lambda entry: entry[::-1], default=(0, 0))
    return (agreeing if width > 1 else 0), width > 1 and delimiter != ","


def _width(row: list[str]) -> int:
    return max(position for position, cell in enumerate(row, 1) if cell)


def _header_position(rows: list[list[str]]) -> int:
    """Titles and notes above the header fill fewer columns than the table does."""
    widths = Counter(map(_width, rows))
    usual = max(widths, key=lambda width: (widths[width], width))
    return next(position for position, row in enumerate(rows) if _width(row) >= usual)
