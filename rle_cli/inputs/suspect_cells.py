"""Cells that may be slips. They could also be meant, so they reach the model as written, with a warning."""

import functools
import unicodedata
from collections.abc import Callable

import pandas as pd

_TOTALS = ("total", "totals", "grand total", "sum", "average", "mean")


def background_notes(background: pd.DataFrame) -> list[str]:
    """A stray word or a row of totals in the background reaches every row's explanation."""
    notes = []
    for name, column in _text_columns(background).items():
        strays = column[pd.to_numeric(column, errors="coerce").isna()]
        if 0 < len(strays) < len(column) / 4:
            notes.append(f"Column {name!r} of the background is read as text, because it holds {strays.iloc[0]!r}.")
    last = background.iloc[-1].dropna()
    if len(last) and _plain(str(last.iloc[0])) in _TOTALS and (background[last.index[0]] == last.iloc[0]).sum() == 1:
        notes.append(f"The background's last row is labelled {last.iloc[0]!r}; remove it if it sums up the others.")
    return notes


def spelling_check(background: pd.DataFrame) -> Callable[[pd.Series], list[str]]:
    """A function that notes a row's categories which the background mostly spells another way."""
    columns = _text_columns(background)

    @functools.cache
    def usual(name: str) -> dict[str, str]:
        return {_plain(value): value for value in columns[name].value_counts().index[::-1]}

    def notes(row: pd.Series) -> list[str]:
        return [
            f"{name!r} is {value!a}, which the model may not know as the background's {spelling!a}."
            for name in columns
            if isinstance(value := row[name], str) and (spelling := usual(name).get(_plain(value), value)) != value
        ]

    return notes


def _text_columns(table: pd.DataFrame) -> dict[str, pd.Series]:
    columns = {name: table[name].dropna().astype(object) for name in table.select_dtypes(exclude="number")}
    return {name: column for name, column in columns.items() if pd.api.types.infer_dtype(column) == "string"}


def _plain(value: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split()).rstrip(".:")
