"""Cells that may be slips. They could also be meant, so they reach the model as written, with a warning."""

import pandas as pd

from rle_cli.core.spelling import folded
from rle_cli.errors import did_you_mean
from rle_cli.modalities.table.column_types import Typed
from rle_cli.notices import Notice

_TOTALS = ("total", "totals", "grand total", "sum", "average", "mean")
_WHO_LACKS_IT = {"background": "the background lacks", "model": "the model has never seen"}
_MOST_VALUES_LISTED = 3
_LARGEST_STRAY_SHARE = 0.25  # with more words than this, a column is meant as text


def unseen_values(table: Typed, rows: pd.Index, holder: str) -> list[Notice]:
    """The categories in these rows that training did not have. `holder` is what a message calls the rows."""
    notices = []
    for name, unseen in table.unseen.items():
        values = unseen[unseen.index.intersection(rows)].unique().tolist()
        if not values:
            continue
        column = table.columns[name]
        listed = ", ".join(map(ascii, values[:_MOST_VALUES_LISTED]))
        if len(values) > _MOST_VALUES_LISTED:
            listed += " and more"
        message = f"{holder} has {listed} in column {name!r}, which {_WHO_LACKS_IT[column.source]}"
        if isinstance(table.frame[name].dtype, pd.CategoricalDtype):
            message += "; it gets a missing value there"
        hint = did_you_mean(str(values[0]), map(str, column.categories or ()))
        notices.append(Notice("unseen-category", f"{message}.{hint}"))
    return notices


def stray_words(background: pd.DataFrame) -> dict[str, str]:
    """Each column of numbers that a few words have turned into text, with the first of them."""
    words = {}
    for name, column in _text_columns(background).items():
        strays = column[pd.to_numeric(column, errors="coerce").isna()]
        if 0 < len(strays) <= _LARGEST_STRAY_SHARE * len(column):
            words[name] = strays.iloc[0]
    return words


def total_row(background: pd.DataFrame) -> list[Notice]:
    """A last row that seems to sum up the others. Pass every column, as the one that says so is seldom a feature."""
    for name, cell in background.iloc[-1].items():
        if isinstance(cell, str) and folded(cell) in _TOTALS and (background[name] == cell).sum() == 1:
            message = f"The background's last row is labelled {cell!r}; remove it if it sums up the others."
            return [Notice("suspect-cell", message)]
    return []


class SpellingCheck:
    """Notes a row's categories which the background mostly spells another way."""

    def __init__(self, background: pd.DataFrame) -> None:
        self._commonest: dict[str, dict[str, str]] = {}  # by column and folded value
        for name, column in _text_columns(background).items():
            rarest_first = column.value_counts().index[::-1]
            self._commonest[name] = {folded(value): value for value in rarest_first}

    def notices(self, row: pd.Series) -> list[Notice]:
        """One for each such cell."""
        notices = []
        for name, spellings in self._commonest.items():
            value = row[name]
            if not isinstance(value, str):
                continue
            commonest = spellings.get(folded(value), value)
            if commonest != value:
                message = f"{name!r} is {value!a}, which the model may not know as the background's {commonest!a}."
                notices.append(Notice("suspect-cell", message))
        return notices


def _text_columns(table: pd.DataFrame) -> dict[str, pd.Series]:
    columns = {name: table[name].dropna().astype(object) for name in table.select_dtypes(exclude="number")}
    return {name: column for name, column in columns.items() if pd.api.types.infer_dtype(column) == "string"}
