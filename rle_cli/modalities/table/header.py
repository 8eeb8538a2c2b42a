"""From the rows of a CSV file or a sheet to a table: finding the header among titles, notes and data."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from rle_cli.errors import InputError
from rle_cli.modalities.table.cells import Wanted, column_key, looks_like_number
from rle_cli.notices import Notice

ROWS_TO_JUDGE_BY = 200  # far more than any title takes, and few enough to try every delimiter on
Line = tuple[int, list[Any]]  # a row, with the number of the line that it starts on


def filled(lines: Iterable[Line]) -> Iterator[Line]:
    """The lines that are not blank."""
    return ((number, row) for number, row in lines if width(row))


def width(row: list[Any]) -> int:
    """The number of cells up to the last that is not blank."""
    for position in range(len(row), 0, -1):
        if str(row[position - 1]).strip():
            return position
    return 0


def commonest_width(widths: Iterable[int]) -> int:
    """The larger one wins a tie."""
    counts = Counter(widths)
    return max(counts, key=lambda size: (counts[size], size))


def find_header(rows: list[list[Any]], wanted: Wanted) -> tuple[int, int]:
    """The header's position, and how many wanted names it has.

    If no row has any, it is the first that is as wide as the table: titles and notes above it fill fewer columns.
    """
    keys = {column_key(name) for name in wanted.names}
    name_counts = [len(keys & {column_key(str(cell)) for cell in row}) for row in rows]
    table_width = commonest_width(map(width, rows))
    best = max(range(len(rows)), key=lambda position: (name_counts[position], width(rows[position]) >= table_width))
    return best, name_counts[best]


def tabulate(lines: list[Line], wanted: Wanted) -> tuple[pd.DataFrame, tuple[Notice, ...]]:
    """The rows below the header, indexed by line, and any warning."""
    if not lines:
        raise InputError("is empty")
    start, n_names = find_header([row for _, row in lines[:ROWS_TO_JUDGE_BY]], wanted)
    header_line, header_cells = lines[start]
    header = [str(cell).strip() for cell in header_cells]
    body = lines[start + 1 :]

    notices = []
    if not n_names and _looks_like_data(header, [row for _, row in body[:ROWS_TO_JUDGE_BY]]):
        taken_as = "the header"
        if wanted.by_position:
            taken_as = "data"
            header = [str(position) for position in range(width(header))]
            body = lines[start:]
        message = f"Line {header_line} holds numbers where a header would have names; it was read as {taken_as}."
        notices.append(Notice("header", message))

    rows = _fitted_to_header(body, header, header_line)
    frame = pd.DataFrame(rows, index=[number for number, _ in body], columns=range(len(header)), dtype=object)
    return _with_names(frame, header, header_line), tuple(notices)


def _fitted_to_header(body: list[Line], header: list[str], header_line: int) -> list[list[Any]]:
    """Each row with as many cells as the header. Only blank cells at its end may be added or dropped."""
    n_named = width(header)
    for number, row in body:
        is_too_long = len(row) > len(header) and width(row) > len(header)
        if len(row) < n_named or is_too_long:
            raise InputError(
                f"has {len(header)} cells in its header on line {header_line}, but {len(row)} on line {number}"
            )
        del row[len(header) :]
        row.extend([""] * (len(header) - len(row)))
    return [row for _, row in body]


def _with_names(frame: pd.DataFrame, header: list[str], header_line: int) -> pd.DataFrame:
    """The frame under the header's names, without the columns that are wholly blank."""
    kept = [position for position, name in enumerate(header) if name or width(frame[position].tolist())]
    names = [header[position] or f"Unnamed: {position}" for position in kept]  # pandas' name for a saved index
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"has two columns named {name!r} on line {header_line}; is that line its header?")
    return frame[kept].set_axis(names, axis=1)


def _looks_like_data(header: list[str], rows: list[list[Any]]) -> bool:
    """Whether every column of numbers is headed by a number."""
    names = [name for name in header if name]
    if names == [str(position) for position in range(len(names))]:  # pandas' names for an array's columns
        return False
    names_over_numbers = []
    for name, *cells in zip(header, *rows, strict=False):
        if name and any(map(looks_like_number, cells)):
            names_over_numbers.append(name)
    return bool(names_over_numbers) and all(map(looks_like_number, names_over_numbers))
