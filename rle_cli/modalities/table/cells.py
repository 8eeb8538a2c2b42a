"""A table's cells before they are typed, and finding the header among a sheet's rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from rle_cli import limits
from rle_cli.errors import InputError, MisfitError, did_you_mean
from rle_cli.notices import Notice

ROWS_TO_JUDGE_BY = 200
Line = tuple[int, list[Any]]  # a row, with the number of the line that it starts on

_NUMBER = re.compile(r"\s*[-+−]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?\s*")


@dataclass(frozen=True)
class Cells:
    frame: pd.DataFrame  # indexed by line in the file, where it has lines
    # None for a format that stores types. Otherwise every cell is the string that was written.
    delimiter: str | None = None
    notices: tuple[Notice, ...] = ()


@dataclass(frozen=True)
class Wanted:
    """What is looked for in a table, which tells its header from its titles and its data."""

    names: Sequence[str] = ()
    by_position: bool = False


def column_key(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())


def match_columns(table: pd.DataFrame, wanted: Sequence[str], source: str) -> list[str]:
    """The table's own name for each wanted column; case and spacing do not matter."""
    spellings: dict[str, list[str]] = {}
    for name in table.columns:
        spellings.setdefault(column_key(name), []).append(name)
    found = {name: [name] if name in table else spellings.get(column_key(name), []) for name in wanted}
    if missing := [name for name, matches in found.items() if not matches]:
        spare = set(table.columns) - {match for matches in found.values() for match in matches}
        listed = ", ".join(map(repr, missing[:8])) + (" and more" if len(missing) > 8 else "")
        headless = len(missing) == len(wanted) and any(map(looks_like_number, table.columns))
        remedy = "its first line seems to be data, so add a header" if headless else "add or rename it"
        raise MisfitError(f"{source} has no column {listed}; {remedy}.{did_you_mean(missing[0], spare)}")
    for name, matches in found.items():
        if len(matches) > 1:
            raise MisfitError(f"{source}: columns {matches} all match {name!r}; keep one")
    return [matches[0] for matches in found.values()]


def looks_like_number(cell: Any) -> bool:
    return bool(_NUMBER.fullmatch(str(cell)))


def check_cell_count(count: int) -> None:
    if count > limits.TABLE_CELLS:
        raise InputError(f"has over {limits.TABLE_CELLS:,} cells, the limit for a table")


def filled(lines: Iterable[Line]) -> Iterator[Line]:
    return (line for line in lines if width(line[1]))


def width(row: list[Any]) -> int:
    """Up to the last cell that is not blank."""
    return next((position for position in range(len(row), 0, -1) if str(row[position - 1]).strip()), 0)


def find_header(rows: list[list[Any]], wanted: Wanted) -> tuple[int, int]:
    """The header's position, and how many wanted names it has. Failing any, it is the first row that
    is as wide as the table: titles and notes above it fill fewer columns."""
    keys = set(map(column_key, wanted.names))
    named = [len(keys & {column_key(str(cell)) for cell in row}) for row in rows]
    widths = Counter(map(width, rows))
    usual = max(widths, key=lambda cells: (widths[cells], cells))
    best = max(range(len(rows)), key=lambda row: (named[row], width(rows[row]) >= usual))
    return best, named[best]


def tabulate(lines: list[Line], wanted: Wanted) -> tuple[pd.DataFrame, tuple[Notice, ...]]:
    """The rows below the header, without columns that are wholly blank, and any warning."""
    if not lines:
        raise InputError("is empty")
    start, named = find_header([row for _, row in lines[:ROWS_TO_JUDGE_BY]], wanted)
    header_line, header = lines[start][0], [str(cell).strip() for cell in lines[start][1]]
    body, notices = lines[start + 1 :], []
    if not named and _looks_like_data(header, [row for _, row in body[:ROWS_TO_JUDGE_BY]]):
        taken = "data" if wanted.by_position else "the header"
        message = f"Line {header_line} holds numbers where a header would have names; it was read as {taken}."
        notices.append(Notice("header", message))
        if wanted.by_position:
            header, body = [str(position) for position in range(width(header))], lines[start:]
    fewest = width(header)
    for line, row in body:
        if len(row) < fewest or (len(row) > len(header) and width(row) > len(header)):
            raise InputError(
                f"has {len(header)} cells in its header on line {header_line}, but {len(row)} on line {line}"
            )
        row[len(header) :] = [""] * (len(header) - len(row))
    frame = pd.DataFrame([row for _, row in body], [line for line, _ in body], range(len(header)), dtype=object)
    kept = [c for c, name in enumerate(header) if name or width(frame[c].tolist())]
    names = [header[c] or f"Unnamed: {c}" for c in kept]  # pandas' name for a saved index
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"has two columns named {repeated[0]!r} on line {header_line}; is that line its header?")
    return frame[kept].set_axis(names, axis=1), tuple(notices)


def _looks_like_data(header: list[str], rows: list[list[Any]]) -> bool:
    names = [name for name in header if name]
    if names == [str(position) for position in range(len(names))]:  # pandas' names for an array's columns
        return False
    over_numbers = [name for name, *cells in zip(header, *rows, strict=False) if any(map(looks_like_number, cells))]
    return any(over_numbers) and all(looks_like_number(name) for name in over_numbers if name)
