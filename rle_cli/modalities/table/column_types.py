"""Giving each column its type: the one that the model or the background knows, or else pandas' own."""

import csv
import functools
import io
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from rle_cli.core import Column, Schema, Unplaced
from rle_cli.errors import MisfitError
from rle_cli.modalities.table.cells import Cells, looks_like_number
from rle_cli.modalities.table.numbers import MISSING, respelled
from rle_cli.notices import Notice


@dataclass(frozen=True)
class Typed:
    frame: pd.DataFrame
    columns: Mapping[str, Column]
    notices: list[Notice]
    # For each column that has any: by row, the cells that are none of its categories, or no number.
    unseen: dict[str, pd.Series]
    not_numbers: dict[str, pd.Series]


def known_columns(schema: Schema, tables: Sequence[pd.DataFrame]) -> dict[str, Column]:
    """What the model knows of each column, by the tables' names. What it may know is kept if the cells bear it out."""
    names = list(tables[0].columns)

    @functools.cache
    def share_among(position: int, categories: tuple[Any, ...]) -> float:
        spellings = {_looks(category) for category in categories}
        counts = pd.concat([table.iloc[:, position].value_counts() for table in tables])
        cells = [(_looks(cell), count) for cell, count in counts.items() if _looks(cell)]
        return sum(count for cell, count in cells if cell in spellings) / (sum(count for _, count in cells) or 1)

    columns = {
        position: column
        for position, column in schema.columns.items()
        if column.certain or (column.categories and share_among(position, column.categories) > 0.5)
    }

    @functools.cache
    def place(lists: int, start: int) -> tuple[float, tuple[int, ...]]:
        """The best columns from `start` on for the last `lists` lists of categories, in order."""
        if not lists:
            return 0, ()
        unplaced: Unplaced = schema.unplaced[-lists]
        options: list[tuple[float, tuple[int, ...]]] = [(-np.inf, ())]
        for position, is_categorical in unplaced.candidates.items():
            if position >= start:
                fit, rest = place(lists - 1, position + 1)
                options.append((fit + is_categorical + share_among(position, unplaced.categories), (position, *rest)))
        return max(options)

    fit, positions = place(len(schema.unplaced), 0)
    if fit < 0:
        raise MisfitError("the model does not record which columns its categories belong to; wrap it in a function")
    for position, unplaced in zip(positions, schema.unplaced, strict=True):
        columns[position] = Column("category", unplaced.categories, categorical_dtype=True)
    return {names[position]: column for position, column in columns.items()}


def columns_like(background: pd.DataFrame, known: Mapping[str, Column]) -> dict[str, Column]:
    """`known`, with what a typed background tells of the other columns."""
    columns = dict(known)
    for name, cells in background.items():
        told = known.get(name)
        if told and (told.kind != "category" or told.categories is not None):
            continue
        if isinstance(cells.dtype, pd.CategoricalDtype):
            columns[name] = Column("category", tuple(cells.cat.categories), True, bool(told), "background")
        elif told or types.infer_dtype(cells) == "string":
            columns[name] = Column("category", tuple(cells.unique()), False, bool(told), "background")
        elif types.is_datetime64_any_dtype(cells):
            columns[name] = Column("date")
        elif types.is_numeric_dtype(cells) and cells.notna().any():
            columns[name] = Column("number")
    return columns


def typed_table(cells: Cells, columns: Mapping[str, Column], decimal: str | None) -> Typed:
    frame, notices = cells.frame.copy(), list(cells.notices)
    is_written = cells.delimiter is not None
    if cells.delimiter:
        loose = [name for name in frame if frame[name].dtype == object and not _holds_strings(columns.get(name))]
        numeric = [name for name in loose if name in columns]
        plain, assumed = respelled(frame[loose], cells.delimiter, decimal, numeric)
        frame[loose] = _as_pandas_reads(plain)
        untold = [name for name in loose if name not in columns]
        notices += assumed + [note for name in untold for note in _assumptions(cells.frame[name], frame[name])]
    typed = Typed(frame, columns, notices, {}, {})
    for name, column in columns.items():
        if column.kind == "number":
            _make_numbers(typed, name)
        elif column.kind == "date":
            frame[name] = _dates(frame[name])
        elif column.categories is None:
            frame[name] = _texts(frame[name], is_written, column.categorical_dtype)
        else:
            _make_categories(typed, name, column, is_written)
    return typed


def _holds_strings(column: Column | None) -> bool:
    """Whether a cell's own spelling counts, so that it must not be read as a number or as missing."""
    if column is None or column.kind not in ("text", "category"):
        return False
    if column.categories is None:
        return not column.categorical_dtype
    return not all(types.is_number(value) or types.is_bool(value) or pd.isna(value) for value in column.categories)


def _as_pandas_reads(written: pd.DataFrame) -> pd.DataFrame:
    if written.columns.empty:
        return written
    text = written.to_csv(index=False, quoting=csv.QUOTE_ALL)
    # The round trip gives back the very float that was written; the default parser can be a digit off.
    typed = pd.read_csv(io.StringIO(text), float_precision="round_trip", low_memory=False, skip_blank_lines=False)
    return typed.set_axis(written.index).set_axis(written.columns, axis=1)


def _assumptions(written: pd.Series, typed: pd.Series) -> list[Notice]:
    """Where pandas' reading may not be the one that the model was trained on."""
    is_number = types.is_numeric_dtype(typed)
    odd = written[written.str.contains(r"^\s*0\d+\s*$" if is_number else r"^\s+\S|\S\s+$")]
    taken = "was read as a number" if is_number else "reaches the model with its spaces"
    return [
        Notice("cell-type", f"{cell!r} in column {written.name!r} {taken}, as pandas reads it.") for cell in odd[:1]
    ]


def _make_numbers(typed: Typed, name: str) -> None:
    """One stray word makes pandas read a whole column as text; here only its own row is lost."""
    cells = typed.frame[name]
    if types.is_object_dtype(cells) or types.is_string_dtype(cells):
        numbers = cells.astype(object).map(_number)
        strays = cells[numbers.isna() & cells.notna()]
        typed.frame[name] = pd.to_numeric(numbers)
        if len(strays):
            typed.not_numbers[name] = strays


def _number(cell: Any) -> float:
    try:
        return float({"true": 1, "false": 0}.get(str(cell).strip().lower(), cell))
    except (TypeError, ValueError):
        return np.nan


def _dates(cells: pd.Series) -> pd.Series:
    try:
        return pd.to_datetime(cells, format="ISO8601")
    except (ValueError, TypeError) as error:
        raise MisfitError(f"column {cells.name!r} should hold dates, written as 2024-01-31") from error


def _texts(cells: pd.Series, is_written: bool, categorical_dtype: bool) -> pd.Series:
    if categorical_dtype:
        return cells.astype("category")
    return (cells if is_written else cells.astype(object)).map(_spelling).infer_objects()


def _make_categories(typed: Typed, name: str, column: Column, is_written: bool) -> None:
    cells, categories = typed.frame[name], pd.Series(column.categories, dtype=object)
    present, absent = categories.dropna(), categories[categories.isna()].tolist()
    if types.infer_dtype(present) in ("datetime", "datetime64"):
        cells = _dates(cells.mask(cells.isin(MISSING)))
    # The exact spelling wins; failing that, differences that cannot be seen do not count.
    lookup = {_looks(value): value for value in present} | {_spelling(value): value for value in present}
    if is_written and "" in lookup and absent and column.certain and (cells == "").any():
        del lookup[""]
        typed.notices.append(
            Notice(
                "cell-type",
                f"The model knows both '' and missing in column {name!r}; empty cells were read as missing.",
            )
        )

    def category(cell: Any) -> Any:
        spelling = _spelling(cell)
        if not pd.isna(cell) and (key := spelling if spelling in lookup else _looks(cell)) in lookup:
            return lookup[key]
        if pd.isna(cell) or (is_written and spelling.strip() in MISSING):
            # An encoder tells None from NaN. A file does not, so it gets the one that the model knows.
            return cell if pd.isna(cell) and len(absent) != 1 else (absent or [np.nan])[-1]
        return spelling if _holds_strings(column) and looks_like_number(cell) else cell

    values = pd.Series([category(cell) for cell in cells.astype(object)], cells.index, dtype=object)
    unseen = values.notna() & ~values.isin(present)
    if unseen.any() and (column.certain or column.categorical_dtype):
        typed.unseen[name] = values[unseen]
    if column.categorical_dtype:
        ordered = getattr(cells.dtype, "ordered", False)
        typed.frame[name] = values.mask(unseen).astype(pd.CategoricalDtype(present.infer_objects(), ordered))
    else:
        typed.frame[name] = values if any(value is None for value in absent) else values.infer_objects()


def _looks(value: Any) -> str:
    return " ".join(unicodedata.normalize("NFC", _spelling(value)).split())


def _spelling(value: Any) -> str:
    """As pandas writes it, but a whole number has no point: missing values turn a column of them into floats."""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if types.is_scalar(value) and pd.isna(value) else str(value)
