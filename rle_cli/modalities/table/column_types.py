"""Giving each column its type: the one that the model or the background knows, or else pandas' own."""

import csv
import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from rle_cli.core import Column
from rle_cli.errors import MisfitError
from rle_cli.modalities.table.categories import CategoryMatcher, holds_strings, spelling
from rle_cli.modalities.table.cells import Cells
from rle_cli.modalities.table.numbers import MISSING, respelled
from rle_cli.notices import Notice


@dataclass(frozen=True)
class Typed:
    """A table as the model takes it, and what was found while typing it."""

    frame: pd.DataFrame
    columns: Mapping[str, Column]
    notices: list[Notice]
    # For each column that has any: by row, the cells that are none of its categories, or no number.
    unseen: dict[str, pd.Series] = field(default_factory=dict)
    not_numbers: dict[str, pd.Series] = field(default_factory=dict)


def typed_table(cells: Cells, columns: Mapping[str, Column], decimal: str | None) -> Typed:
    """`columns` is what is known of some of them, and `decimal` the value of --decimal."""
    typed = Typed(cells.frame.copy(), columns, list(cells.notices))
    if cells.delimiter:
        _parse_written(typed, cells.delimiter, decimal)
    elif cells.has_exact_values:
        _infer_types(typed)
    frame = typed.frame
    for name, column in columns.items():
        if column.kind == "number":
            _make_numbers(typed, name)
        elif column.kind == "date":
            frame[name] = _dates(frame[name])
        elif column.categories is not None:
            _make_categories(typed, name, column, cells.is_written)
        elif column.categorical_dtype:
            frame[name] = frame[name].astype("category")
        else:
            frame[name] = frame[name].astype(object).map(spelling).infer_objects()
    return typed


def _parse_written(typed: Typed, delimiter: str, decimal: str | None) -> None:
    """Let pandas read the columns whose spelling does not count."""
    frame = typed.frame
    names = [name for name in frame if frame[name].dtype == object and not holds_strings(typed.columns.get(name))]
    if not names:
        return
    written = frame[names].copy()
    numeric = [name for name in names if name in typed.columns]
    plain, notices = respelled(written, delimiter, decimal, numeric)
    frame[names] = _as_pandas_reads(plain)
    typed.notices.extend(notices)
    for name in names:
        if name not in typed.columns:
            typed.notices.extend(_doubts_about(written[name], frame[name]))


def _as_pandas_reads(written: pd.DataFrame) -> pd.DataFrame:
    text = written.to_csv(index=False, quoting=csv.QUOTE_ALL)
    # The round trip gives back the very float that was written; the default parser can be a digit off.
    typed = pd.read_csv(io.StringIO(text), float_precision="round_trip", low_memory=False, skip_blank_lines=False)
    return typed.set_axis(written.index).set_axis(written.columns, axis=1)


def _doubts_about(written: pd.Series, typed: pd.Series) -> list[Notice]:
    """A warning where pandas' reading may not be the one that the model was trained on."""
    if types.is_numeric_dtype(typed):
        doubtful = written[written.str.contains(r"^\s*0\d+\s*$")]
        fate = "was read as a number"
    else:
        doubtful = written[written.str.contains(r"^\s+\S|\S\s+$")]
        fate = "reaches the model with its spaces"
    if doubtful.empty:
        return []
    return [Notice("cell-type", f"{doubtful.iloc[0]!r} in column {written.name!r} {fate}, as pandas reads it.")]


def _infer_types(typed: Typed) -> None:
    """Give a JSON or Parquet file's values pandas' own types. Categories are matched on the exact values."""
    for name, cells in typed.frame.items():
        if cells.dtype != object:
            continue
        column = typed.columns.get(name)
        if holds_strings(column) or (column and column.categories is not None):
            typed.frame[name] = cells.where(cells.notna(), np.nan)
        else:
            typed.frame[name] = pd.Series(cells.tolist(), index=cells.index)


def _make_numbers(typed: Typed, name: str) -> None:
    """One stray word makes pandas read a whole column as text; here only its own row is lost."""
    cells = typed.frame[name]
    if not (types.is_object_dtype(cells) or types.is_string_dtype(cells)):
        return
    numbers = cells.astype(object).map(_number)
    typed.frame[name] = pd.to_numeric(numbers)
    strays = cells[numbers.isna() & cells.notna()]
    if len(strays):
        typed.not_numbers[name] = strays


def _number(cell: Any) -> float:
    truth_values = {"true": 1, "false": 0}
    try:
        return float(truth_values.get(str(cell).strip().lower(), cell))
    except (TypeError, ValueError, OverflowError):
        return np.nan


def _dates(cells: pd.Series) -> pd.Series:
    try:
        return pd.to_datetime(cells, format="ISO8601")
    except (ValueError, TypeError) as error:
        raise MisfitError(f"column {cells.name!r} should hold dates, written as 2024-01-31") from error


def _make_categories(typed: Typed, name: str, column: Column, is_written: bool) -> None:
    cells = typed.frame[name]
    matcher = CategoryMatcher(column, is_written)
    if types.infer_dtype(matcher.categories) in ("datetime", "datetime64"):
        cells = _dates(cells.mask(cells.isin(MISSING)))
    knows_two_blanks = "" in matcher.by_spelling and matcher.missing_values and column.certain
    if is_written and knows_two_blanks and (cells == "").any():
        del matcher.by_spelling[""]
        message = f"The model knows both '' and missing in column {name!r}; empty cells were read as missing."
        typed.notices.append(Notice("cell-type", message))

    values = pd.Series([matcher.match(cell) for cell in cells.astype(object)], cells.index, dtype=object)
    is_unseen = values.notna() & ~values.isin(matcher.categories)
    if is_unseen.any() and (column.certain or column.categorical_dtype):
        typed.unseen[name] = values[is_unseen]

    if column.categorical_dtype:
        dtype = pd.CategoricalDtype(matcher.categories.infer_objects(), getattr(cells.dtype, "ordered", False))
        typed.frame[name] = values.mask(is_unseen).astype(dtype)
    elif any(value is None for value in matcher.missing_values):
        typed.frame[name] = values  # a string dtype would turn None into NaN
    else:
        typed.frame[name] = values.infer_objects()
