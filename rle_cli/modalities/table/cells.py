"""A table's cells before they are typed, and finding columns by name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from rle_cli import limits
from rle_cli.errors import InputError, MisfitError, did_you_mean
from rle_cli.notices import Notice

_NUMBER = re.compile(r"\s*[-+−]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?\s*")
_MOST_NAMES_LISTED = 8


@dataclass(frozen=True)
class Cells:
    """A table as its file, or a Python caller, gave it."""

    frame: pd.DataFrame  # indexed by line in the file where it has lines, and else by position
    # None for a format that stores types. Otherwise every cell is the string that was written.
    delimiter: str | None = None
    notices: tuple[Notice, ...] = ()
    # Whether object columns hold a file's exact values, and are yet to get the type that pandas would give them.
    # That type is float for whole numbers with a gap among them, which would round an id.
    has_exact_values: bool = False

    @property
    def is_written(self) -> bool:
        """Whether the cells are strings as they were written, and not typed values."""
        return self.delimiter is not None

    def place_of(self, index: int) -> str:
        """Where a user finds the row with this index."""
        if self.is_written:
            return f"on line {index}"
        return f"in row {index + 1}"


@dataclass(frozen=True)
class Wanted:
    """What is looked for in a table."""

    names: Sequence[str] = ()  # the columns that the model takes, which tell the header from titles and data
    by_position: bool = False  # whether the model knows no names, so that a header may be absent
    other_names: Sequence[str] = ()  # columns that options name, such as the ids
    is_background: bool = False

    def check_size(self, n_rows: int, n_cells: int) -> None:
        """Refuse a table past the limits. A background is sampled, so only its cells count."""
        if n_rows > limits.TABLE_ROWS and not self.is_background:
            raise InputError(f"has over {limits.TABLE_ROWS:,} rows, the limit for a table of inputs; split it")
        if n_cells > limits.TABLE_CELLS:
            raise InputError(f"has over {limits.TABLE_CELLS:,} cells, the limit for a table")


def from_frame(frame: pd.DataFrame, wanted: Wanted) -> pd.DataFrame:
    """A DataFrame with plain names and numbered rows. Its index gives a column only where one is asked for by name."""
    columns = frame.rename(columns=str).reset_index(drop=True)
    if columns.columns.has_duplicates:
        repeated = columns.columns[columns.columns.duplicated()]
        raise InputError(f"has two columns named {repeated[0]!r}; rename one")
    asked = {column_key(name) for name in (*wanted.names, *wanted.other_names)}
    lacking = asked - {column_key(name) for name in columns}
    for level, name in enumerate(frame.index.names):
        if name is not None and column_key(str(name)) in lacking:
            columns[str(name)] = frame.index.get_level_values(level)
    return columns


def column_key(name: str) -> str:
    """What is left of a column's name without letter case, spacing and underscores."""
    return " ".join(name.casefold().replace("_", " ").split())


def match_columns(table: pd.DataFrame, wanted: Sequence[str], source: str) -> list[str]:
    """The table's own name for each wanted column. `source` is what a message calls the table."""
    names_by_key: dict[str, list[str]] = {}
    for name in table.columns:
        names_by_key.setdefault(column_key(name), []).append(name)

    matches: dict[str, list[str]] = {}
    for name in wanted:
        matches[name] = [name] if name in table else names_by_key.get(column_key(name), [])

    if not all(matches.values()):
        raise MisfitError(f"{source} {_missing_columns_message(table, matches)}")
    for name, found in matches.items():
        if len(found) > 1:
            raise MisfitError(f"{source}: columns {found} all match {name!r}; keep one")
    return [found[0] for found in matches.values()]


def _missing_columns_message(table: pd.DataFrame, matches: dict[str, list[str]]) -> str:
    missing = [name for name, found in matches.items() if not found]
    listed = ", ".join(map(repr, missing[:_MOST_NAMES_LISTED]))
    if len(missing) > _MOST_NAMES_LISTED:
        listed += " and more"
    remedy = "add or rename it"
    if len(missing) == len(matches) and any(map(looks_like_number, table.columns)):
        remedy = "its first line seems to be data, so add a header"
    unmatched = set(table.columns).difference(*matches.values())
    return f"has no column {listed}; {remedy}.{did_you_mean(missing[0], unmatched)}"


def looks_like_number(cell: Any) -> bool:
    """Whether a cell is a number under either decimal mark."""
    return bool(_NUMBER.fullmatch(str(cell)))
