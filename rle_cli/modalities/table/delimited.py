"""The cells of a CSV or TSV file, exactly as they are written.

They are split by the csv module, as in pandas' Python engine, because only it tells a row's line
and refuses a stray quote. pandas types them later.
"""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from rle_cli import limits
from rle_cli.errors import InputError
from rle_cli.modalities.table.cells import Cells, Wanted, looks_like_number
from rle_cli.modalities.table.header import ROWS_TO_JUDGE_BY, Line, commonest_width, filled, find_header, tabulate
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
    """The table in a text, under the delimiter that fits it best."""
    hint = re.match(r'"?sep=(.)"?\n', text)  # Excel's own way to name the delimiter
    if hint:
        delimiter = hint[1]
        text = "\n" + text[hint.end() :]  # the blank line keeps the others' numbers
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _fitness(text, candidate, wanted))
    _check_size(text, delimiter, wanted)
    try:
        lines = list(_lines(text, delimiter, strict=True))
        quoting_notices = _check_for_swallowed_rows(lines, delimiter)
    except _StrayQuote as stray:
        if delimiter != "\t":
            raise
        return _read_unquoted(text, wanted, stray)
    frame, header_notices = tabulate(list(filled(lines)), wanted)
    return Cells(frame, delimiter, header_notices + quoting_notices)


def _check_size(text: str, delimiter: str, wanted: Wanted) -> None:
    """Refuse a table past the limits before any row is kept."""
    most_rows = text.count("\n")
    most_cells = most_rows + text.count(delimiter)
    if most_rows <= limits.TABLE_ROWS and most_cells <= limits.TABLE_CELLS:
        return
    # Quoted cells may hold line breaks and delimiters, so only parsing tells.
    n_rows = -1  # the header is no row
    n_cells = 0
    for _, row in _lines(text, delimiter):
        n_cells += len(row)
        if any(row):
            n_rows += 1
        wanted.check_size(n_rows, n_cells)


def _read_unquoted(text: str, wanted: Wanted, stray: _StrayQuote) -> Cells:
    """Many programs write tab-separated text with no quoting at all."""
    try:
        frame, notices = tabulate(list(filled(_lines(text, "\t", quoting=csv.QUOTE_NONE))), wanted)
    except InputError:
        raise stray from None
    message = f"Line {stray.line} has a stray quote, so every quote in the file was read as text."
    return Cells(frame, "\t", (*notices, Notice("quoting", message)))


def _lines(text: str, delimiter: str, **dialect: Any) -> Iterator[Line]:
    # A quote after a space opens a cell only where the writer puts a space after every delimiter.
    first_line = text[: text.find("\n")]
    is_spaced = 0 < first_line.count(delimiter) == first_line.count(f"{delimiter} ")
    skips_spaces = is_spaced and f'{delimiter} "' in text
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=skips_spaces, **dialect)
    start = 1
    try:
        for row in reader:
            if row:
                yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        raise _StrayQuote(start) from error


def _fitness(text: str, delimiter: str, wanted: Wanted) -> tuple[int, int, bool]:
    """How well a delimiter fits, as a key to sort by.

    First comes how many wanted names the header has, then how many rows agree on their width. A comma loses a tie
    between tables of several columns, as it may be a decimal one.
    """
    first_lines = islice(filled(_lines(text[: limits.MEGABYTE], delimiter)), ROWS_TO_JUDGE_BY)
    rows = [row for _, row in first_lines]
    if not rows:
        return 0, 0, False
    start, n_names = find_header(rows, wanted)
    widths = [len(row) for row in rows]
    n_columns = widths[start] if n_names else commonest_width(widths)
    if not n_names and n_columns == 1:  # any delimiter that the file lacks gives that
        return 0, 0, False
    return n_names, widths.count(n_columns), n_columns > 1 and delimiter != ","


def _check_for_swallowed_rows(lines: list[Line], delimiter: str) -> tuple[Notice, ...]:
    """Two stray quotes make valid CSV, with the rows between them in one cell.

    Such a cell has a line break, and each of its lines has the shape of a row.
    """
    for number, row in lines:
        if not any("\n" in cell for cell in row):
            continue
        pieces = [piece.split(delimiter) for piece in delimiter.join(row).split("\n")]
        if any(len(piece) != len(row) for piece in pieces):
            continue
        numeric = [position for position, cell in enumerate(row) if looks_like_number(cell)]
        if not all(looks_like_number(piece[position]) for piece in pieces for position in numeric):
            continue
        if numeric or delimiter == "\t":
            raise _StrayQuote(number)
        message = f"The quoted cell on line {number} spans {len(pieces)} lines, which were read as one row."
        return (Notice("quoting", message),)
    return ()
