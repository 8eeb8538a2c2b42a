"""What makes two results be of the same input: its name, the columns that were read, and a row's id."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

_ROW_NAME = re.compile(r"(.+[#:])\d+", re.DOTALL)


def row_prefix(name: str) -> str | None:
    """What a row's or a line's name shares with the others of its file: `reviews.csv#`, or `texts.txt:`."""
    match = _ROW_NAME.fullmatch(name)
    return match[1] if match else None


def file_of(name: str) -> str:
    """An input's name without the number of its row or line."""
    prefix = row_prefix(name)
    return prefix[:-1] if prefix else name


def column_names(name: str, options: Mapping[str, Any]) -> list[str]:
    """The --column names of an input, from a record's settings or a manifest's entry."""
    if not _is_table_row(name):
        return []
    columns = options.get("column") or []
    return [columns] if isinstance(columns, str) else list(columns)


def _is_table_row(name: str) -> bool:
    return (row_prefix(name) or "").endswith("#")


class Selection(NamedTuple):
    """Which cells of a table were read. One row gives a different input for each --sheet and --column."""

    sheet: str | None = None
    columns: tuple[str, ...] = ()

    @classmethod
    def of(cls, name: str, options: Mapping[str, Any]) -> "Selection":
        """For the input of this name, from the `sheet` and `column` of a record's settings or a manifest's entry."""
        if not _is_table_row(name):
            return cls()
        # Columns are found whatever their case.
        return cls(options.get("sheet"), tuple(column.casefold() for column in column_names(name, options)))


class Slot(NamedTuple):
    """An input as it stands today: its present name, and the id that is found there."""

    name: str
    selection: Selection
    id: str | None


@dataclass(frozen=True)
class Observation:
    """What one run found under an input's name."""

    name: str
    selection: Selection
    id: str | None = None
    source_version: str | None = None  # differs where the file was changed between two runs
    is_removed: bool = False  # the file was gone, or no longer had such a row


class Rows:
    """Where each row stands now, as far as the runs into one folder have shown."""

    def __init__(self, oldest_first: Iterable[Observation]) -> None:
        self._latest: dict[tuple[str, Selection], Observation] = {}
        for seen in oldest_first:
            self._latest.pop((seen.name, seen.selection), None)  # keeps the dict in order of age
            self._latest[seen.name, seen.selection] = seen
        self._names_by_id = _names_by_id(self._latest.values())

    def slot(self, name: str, selection: Selection, row_id: str | None) -> Slot | None:
        """The present place of the row that was explained under this name and id; None if it has been deleted."""
        names = self._names_by_id.get((row_prefix(name), selection, row_id), set())
        if name in names:
            return Slot(name, selection, row_id)
        if len(names) == 1:
            return Slot(min(names), selection, row_id)
        if names:  # the id is repeated, so it cannot say which of the rows this one has become
            return None
        latest = self._latest[name, selection]
        is_another_row = None not in (row_id, latest.id)
        if latest.is_removed or is_another_row:
            return None
        return Slot(name, selection, latest.id)


def _names_by_id(oldest_first: Iterable[Observation]) -> dict[tuple[str | None, Selection, str | None], set[str]]:
    """For each file, selection and id, the rows that have it.

    One id in two versions of a file is a row that has moved; twice in one version, it is repeated. Where a version is
    not known, both rows are kept.
    """
    by_id: dict[tuple[str | None, Selection, str | None], list[Observation]] = defaultdict(list)
    for seen in oldest_first:
        if seen.id is not None:
            by_id[row_prefix(seen.name), seen.selection, seen.id].append(seen)
    names = {}
    for key, observations in by_id.items():
        latest_version = observations[-1].source_version
        names[key] = {seen.name for seen in observations if seen.source_version in (None, latest_version)}
    return names
