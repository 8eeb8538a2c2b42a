"""Cells that may be slips. They could also be meant, so they reach the model as written, with a warning."""

import functools
from collections.abc import Callable

import pandas as pd

from rle_cli.core.spelling import folded
from rle_cli.errors import did_you_mean
from rle_cli.modalities.table.column_types import Typed
from rle_cli.notices import Notice

_TOTALS = ("total", "totals", "grand total", "sum", "average", "mean")
_WHO_LACKS_IT = {"background": "the background lacks", "model": "the model has never seen"}


def unseen_values(table: Typed, rows: pd.Index, holder: str) -> list[Notice]:
    """The categories in these rows that training did not have."""
    notices = []
    for name, unseen in table.unseen.items():
        if values := unseen[unseen.index.intersection(rows)].unique().tolist():
            column = table.columns[name]
            listed = ", ".join(map(ascii, values[:3])) + " and more" * (len(values) > 3)
            fate = "; it gets a missing value there" * isinstance(table.frame[name].dtype, pd.CategoricalDtype)
            hint = did_you_mean(str(values[0]), map(str, column.categories or ()))
            message = f"{holder} has {listed} in column {name!r}, which {_WHO_LACKS_IT[column.source]}{fate}.{hint}"
            notices.append(Notice("unseen-category", message))
    return notices


def stray_words(background: pd.DataFrame) -> list[Notice]:
    notices = []
    for name, column in _text_columns(background).items():
        strays = column[pd.to_numeric(column, errors="coerce").isna()]
        if 0 < len(strays) < len(column) / 4:
            message = f"Column {name!r} of the background is read as text, because it holds {strays.iloc[0]!r}."
            notices.append(Notice("suspect-cell", message))
    return notices


def total_row(background: pd.DataFrame) -> list[Notice]:
    """Takes every column of the file, as the one that says "Total" is seldom a feature."""
    for name, cell in background.iloc[-1].items():
        if isinstance(cell, str) and folded(cell) in _TOTALS and (background[name] == cell).sum() == 1:
            message = f"The background's last row is labelled {cell!r}; remove it if it sums up the others."
            return [Notice("suspect-cell", message)]
    return []


def spelling_check(background: pd.DataFrame) -> Callable[[pd.Series], list[Notice]]:
    """A function that notes a row's categories which the background mostly spells another way."""
    columns = _text_columns(background)

    @functools.cache
    def usual(name: str) -> dict[str, str]:
        return {folded(value): value for value in columns[name].value_counts().index[::-1]}

    def notices(row: pd.Series) -> list[Notice]:
        return [
            Notice(
                "suspect-cell", f"{name!r} is {value!a}, which the model may not know as the background's {spelling!a}."
            )
            for name in columns
            if isinstance(value := row[name], str) and (spelling := usual(name).get(folded(value), value)) != value
        ]

    return notices


def _text_columns(table: pd.DataFrame) -> dict[str, pd.Series]:
    columns = {name: table[name].dropna().astype(object) for name in table.select_dtypes(exclude="number")}
    return {name: column for name, column in columns.items() if pd.api.types.infer_dtype(column) == "string"}
