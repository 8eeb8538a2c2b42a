"""A table's background rows, with all that follows from them alone, worked out once for all of a table's rows."""

import functools
import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from pandas.api.extensions import ExtensionArray

from rle_cli.core import LAYOUT_TYPE, Array
from rle_cli.modalities.table.feed import holds_dates
from rle_cli.modalities.table.unknown import says_unknown, unknown_numbers

MISSING = -1  # the code of an empty cell
_FEWEST_ROWS_TO_TELL_ONE_HOT = 20  # in fewer, unrelated columns of 0 and 1 add up to 1 by chance


class BackgroundColumn:
    """One column's values, with a code for each distinct one and a coordinate by which they are compared."""

    def __init__(self, cells: pd.Series) -> None:
        self.cells = cells
        self.values = values_of(cells)
        codes, distinct = pd.factorize(self.values)
        self.codes = codes.astype(LAYOUT_TYPE)  # (rows,)
        self._code_of = {value: code for code, value in enumerate(distinct.tolist())}
        self.is_number = types.is_any_real_numeric_dtype(cells)
        is_text = self.values.dtype.kind == "O" and not self.is_number
        self.may_hold_dates = is_text and (not len(distinct) or holds_dates(pd.Series(distinct)))

    def code(self, value: Any) -> int:
        """That of a row's own value. One that the background lacks gets the next."""
        if pd.isna(value) is True:
            return MISSING
        return self._code_of.get(value, len(self._code_of))

    @cached_property
    def numbers(self) -> Array | None:
        """(rows,) for numbers, truth values and dates; NaN where the value is not known."""
        numbers = _as_numbers(self.cells)
        if numbers is None:
            return None
        is_code = np.isin(numbers, self._unknown_numbers)
        return np.where(np.isfinite(numbers) & ~is_code, numbers, np.nan)

    @cached_property
    def coordinates(self) -> Array:
        """(rows,) numbers as shares of their range, and else the codes; NaN where the value is not known."""
        if self.numbers is not None:
            return self.numbers / self._range
        is_unknown = [isinstance(value, str) and says_unknown(value) for value in self._code_of]
        return np.where(np.array([*is_unknown, True])[self.codes], np.nan, self.codes)  # MISSING picks the last

    def coordinate(self, own: Array | ExtensionArray) -> float:
        """That of a row's own (1,) value."""
        if self.numbers is None:
            return self.code(own[0])
        number = own.astype(float) if isinstance(own, np.ndarray) else _as_numbers(pd.Series(own))
        if number is None or number[0] in self._unknown_numbers:
            return np.nan
        return number[0] / self._range

    @cached_property
    def _unknown_numbers(self) -> Array:
        if self.cells.dtype.kind not in "biuf":
            return np.empty(0)
        return unknown_numbers(str(self.cells.name), self.cells.to_numpy(float, na_value=np.nan))

    @cached_property
    def _range(self) -> float:
        known = np.asarray(self.numbers)[~np.isnan(np.asarray(self.numbers))]
        return float(np.ptp(known)) if len(np.unique(known)) > 1 else 1.0


@dataclass(frozen=True)
class Values:
    """The v distinct values that some columns take together, without those that are not known."""

    coordinates: Array  # (rows, columns)
    is_category: Array  # (columns,)
    rows: Array  # (v,) one that has each: in rising order for one column of numbers, and else the commonest first
    value_of_row: Array  # (rows,) its index among them, or -1
    usual_row: int | None  # one that has the median of a column of numbers, and else the commonest value


class Background:
    """The rows that stand in for absent columns. A process that is sent it with many jobs keeps one copy."""

    def __init__(self, frame: pd.DataFrame, key: str | None = None) -> None:
        self.frame = frame
        self._key = key or uuid.uuid4().hex
        self._values: dict[tuple[int, ...], Values] = {}

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Background) and self._key == other._key

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (self.frame, self._key)

    @cached_property
    def columns(self) -> list[BackgroundColumn]:
        """In the table's order."""
        return [BackgroundColumn(cells) for _, cells in self.frame.items()]

    @cached_property
    def codes(self) -> Array:
        """(rows, columns): equal values of a column have equal codes."""
        return np.column_stack([column.codes for column in self.columns])

    def values(self, positions: Sequence[int]) -> Values:
        """Of the columns at those positions."""
        key = tuple(positions)
        if key not in self._values:
            self._values[key] = _distinct_values([self.columns[position] for position in key])
        return self._values[key]

    @cached_property
    def one_hot_codes(self) -> list[list[int]]:
        """The positions of each run of neighbouring columns of 0 and 1 that spell one category.

        No row sets two of them. Either every row sets one, or their names begin alike, as `job_a` and `job_b` do.
        """
        names = list(self.frame.columns)
        codes = []
        start = 0
        while start < len(names):
            run = self._exclusive_run(start)
            stem = _stem(names[start])
            named_alike = [position for position in run if _stem(names[position]) == stem]
            total = np.sum([self.columns[position].cells.to_numpy(float) for position in run], axis=0)
            is_whole = len(run) > 1 and np.all(total == 1)
            if not (is_whole and (len(self.frame) >= _FEWEST_ROWS_TO_TELL_ONE_HOT or len(run) > 2)):
                run = named_alike if stem else []
            if len(run) > 1:
                codes.append(run)
            start = max(run, default=start) + 1
        return codes

    def _exclusive_run(self, start: int) -> list[int]:
        """The most columns of 0 and 1 from `start` on, of which no row sets two."""
        run = []
        total = np.zeros(len(self.frame))
        for position in range(start, len(self.columns)):
            column = self.columns[position]
            if column.numbers is None or not column.cells.isin([0, 1]).all():
                break
            total += column.cells.to_numpy(float)
            if total.max() > 1:
                break
            run.append(position)
        return run


def values_of(cells: pd.Series) -> Array | ExtensionArray:
    """Plain numbers as a numpy array, which is far quicker to handle, and anything else with its pandas type."""
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf":
        return cells.to_numpy()
    return cells.array


def _as_numbers(cells: pd.Series) -> Array | None:
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(float, na_value=np.nan)
    if cells.dtype.kind == "M":
        since_1970 = pd.to_datetime(cells, utc=True) - pd.Timestamp(0, tz="UTC")
        return since_1970.dt.total_seconds().to_numpy(float, na_value=np.nan)
    return None


def _distinct_values(columns: list[BackgroundColumn]) -> Values:
    coordinates = np.column_stack([column.coordinates for column in columns])
    is_category = np.array([column.numbers is None for column in columns])
    known = np.flatnonzero(~np.isnan(coordinates).any(axis=1))
    _, first, inverse, counts = np.unique(
        coordinates[known], axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    is_ordered = len(columns) == 1 and not is_category[0]
    order = np.arange(len(first)) if is_ordered else np.argsort(-counts, kind="stable")
    value_of_row = np.full(len(coordinates), -1)
    value_of_row[known] = np.argsort(order)[inverse.ravel()]
    rows = known[first[order]]
    usual_row = None
    if len(rows):
        median = np.searchsorted(counts.cumsum(), (len(known) + 1) // 2)
        usual_row = int(rows[median if is_ordered else 0])
    return Values(coordinates, is_category, rows, value_of_row, usual_row)


def _stem(name: str) -> str:
    """What stands before the last "_" or "=", as in the names that one-hot encoders give."""
    match = re.fullmatch("(.+)[_=][^_=]*", name)
    return match[1] if match else ""


def _received(frame: pd.DataFrame, key: str) -> Background:
    return _first_copy(Background(frame, key))


@functools.lru_cache(maxsize=4)
def _first_copy(background: Background) -> Background:
    return background
