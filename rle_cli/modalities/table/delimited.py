"""The cells of a CSV or TSV file, exactly as they are written.

They are split by the csv module, as in pandas' Python engine, because only it tells a row's line
and refuses a stray quote. pandas types them later.
"""

import contextlib
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from rle_cli import limits
from rle_cli.errors import InputError
from rle_cli.modalities.table.cells import (
    ROWS_TO_JUDGE_BY,
    Cells,
    Line,
    Wanted,
    check_cell_count,
    filled,
    find_header,
    looks_like_number,
    tabulate,
)
from rle_cli.notices import Notice

_DELIMITERS = ",;\t|"

csv.field_size_limit(limits.TEXT_FILE_BYTES)


class _StrayQuote(InputError):
    def __init__(self, line: int) -> None:
        super().__init__(
            f'has a quote (") on line {line} that does not close at the end of its cell; remove it, or double it '
            "and put the whole cell in quotes"
        )
        self.line = line


def read_delimited(text: str, wanted: Wanted) -> Cells:
    if hint := re.match(r'"?sep=(.)"?\n', text):  # Excel's own way to name the delimiter
        text = "\n" + text[hint.end() :]
    delimiter = hint[1] if hint else max(_DELIMITERS, key=lambda candidate: _fitness(text, candidate, wanted))
    if text.count(delimiter) + text.count("\n") > limits.TABLE_CELLS:  # then count first, and keep nothing
        count = 0
        for _, row in _lines(text, delimiter):
            check_cell_count(count := count + len(row))
    try:
        lines = list(_lines(text, delimiter, strict=True))
        notices = _check_for_swallowed_rows(lines, delimiter)
    except _StrayQuote as stray:
        # Many programs write tab-separated text with no quoting at all.
        with contextlib.suppress(InputError):
            if delimiter == "\t":
                frame, notices = tabulate(list(filled(_lines(text, delimiter, quoting=csv.QUOTE_NONE))), wanted)
                note = Notice(
                    "quoting", f"Line {stray.line} has a stray quote, so every quote in the file was read as text."
                )
                return Cells(frame, delimiter, (*notices, note))
        raise
    frame, header_notices = tabulate(list(filled(lines)), wanted)
    return Cells(frame, delimiter, header_notices + notices)


def _lines(text: str, delimiter: str, **dialect: Any) -> Iterator[Line]:
    # A quote after a space opens a cell only where the writer puts a space after every delimiter.
    first = text[: text.find("\n")]
    spaced = f'{delimiter} "' in text and 0 < first.count(delimiter) == first.count(f"{delimiter} ")
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=spaced, **dialect)
    start = 1
    try:
        for row in reader:
            if row:
                yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        raise _StrayQuote(start) from error


def _fitness(text: str, delimiter: str, wanted: Wanted) -> tuple[int, int, bool]:
    """How many wanted names the header has, and how many rows agree on their width. A comma loses a
    tie between wide tables, as it may be a decimal one."""
    rows = [row for _, row in islice(filled(_lines(text[: limits.MEGABYTE], delimiter)), ROWS_TO_JUDGE_BY)]
    if not rows:
        return 0, 0, False
    start, named = find_header(rows, wanted)
    widths = Counter(map(len, rows))
    cells = len(rows[start]) if named else max(widths, key=lambda cells: (widths[cells], cells))
    return named, widths[cells] if named or cells > 1 else 0, cells > 1 and delimiter != ","


def _check_for_swallowed_rows(lines: list[Line], delimiter: str) -> tuple[Notice, ...]:
    """Two stray quotes make valid CSV, with the rows between them in one cell. Such a cell has a line
    break, and each of its lines has the shape of a row."""
    broken = [(line, row) for line, row in lines if any("\n" in cell for cell in row)]
    for line, row in broken:
        pieces = [piece.split(delimiter) for piece in delimiter.join(row).split("\n")]
        numeric = [c for c, cell in enumerate(row) if looks_like_number(cell)]
        if all(len(piece) == len(row) and all(looks_like_number(piece[c]) for c in numeric) for piece in pieces):
            if numeric or delimiter == "\t":
                raise _StrayQuote(line)
            return (
                Notice(
                    "quoting", f"The quoted cell on line {line} spans {len(pieces)} lines, which were read as one row."
                ),
            )
    return ()
