"""Matching a cell to the category that it was in training."""

import re
import unicodedata
from datetime import datetime
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from rle_cli.core import Column
from rle_cli.modalities.table.cells import looks_like_number
from rle_cli.modalities.table.numbers import MISSING

_PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
# What `astype(str)` makes of a number or a truth value, and before pandas 3 of a missing one.
_PRINTED_VALUE = re.compile(r"-?(0|[1-9]\d*)(\.0|\.\d*[1-9])?|True|False|nan")


class CategoryMatcher:
    """Gives each cell of a column as the model knows it. A cell that it does not know stays as it is."""

    def __init__(self, column: Column, is_written: bool) -> None:
        categories = pd.Series(column.categories, dtype=object)
        self.categories = categories.dropna()
        self.missing_values = categories[categories.isna()].tolist()  # an encoder tells None from NaN
        self._is_written = is_written
        self._holds_strings = holds_strings(column)
        # The exact spelling wins; failing that, differences that cannot be seen do not count.
        self.by_spelling = {visible_spelling(category): category for category in self.categories}
        self.by_spelling |= {spelling(category): category for category in self.categories}
        self._by_value = _printed_values(self.categories.tolist()) if column.source == "model" else {}

    def match(self, cell: Any) -> Any:
        """The category for one cell."""
        if pd.isna(cell) is True:
            return self._missing(cell if len(self.missing_values) != 1 else self.missing_values[0])
        for key in (spelling(cell), visible_spelling(cell)):
            if key in self.by_spelling:
                return self.by_spelling[key]
        if self._is_written and spelling(cell).strip() in MISSING:
            # A file does not tell None from NaN, so it gets the one that the model knows.
            return self._missing(self.missing_values[-1] if self.missing_values else np.nan)
        # In a format with types, a string was never read as a number.
        if self._by_value and (self._is_written or not isinstance(cell, str)):
            value = _value(visible_spelling(cell))
            if value in self._by_value:
                return self._by_value[value]
        if self._holds_strings and looks_like_number(cell):
            return spelling(cell)
        return cell

    def _missing(self, value: Any) -> Any:
        if self.missing_values:
            return value
        return self._by_value.get("nan", value)


def _printed_values(categories: list[Any]) -> dict[Decimal | str, str]:
    """The categories by value, if they all look as numbers do that were read and then turned into strings.

    That is the usual way to treat a numeric code, and it made "20" or "20.0" of the file's 020. One category such as
    "04109" shows that the column was read as text, and then only the spelling counts.
    """
    if not all(isinstance(category, str) and _PRINTED_VALUE.fullmatch(category) for category in categories):
        return {}
    by_value = {_value(category): category for category in categories}
    if len(by_value) < len(categories):  # "1" beside "1.0" was text too
        return {}
    return by_value


def _value(text: str) -> Decimal | str:
    """Equal for two texts that pandas reads as the same number or truth value."""
    if _PLAIN_NUMBER.fullmatch(text):
        return Decimal(text)
    return text.lower()


def holds_strings(column: Column | None) -> bool:
    """Whether a cell's own spelling counts, so that it must not be read as a number or as missing."""
    if column is None or column.kind not in ("text", "category"):
        return False
    if column.categories is None:
        return not column.categorical_dtype
    return not all(types.is_number(value) or types.is_bool(value) or pd.isna(value) for value in column.categories)


def spelling(value: Any) -> str:
    """As pandas writes it, but a whole number has no point: missing values turn a column of them into floats."""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if types.is_scalar(value) and pd.isna(value):
        return ""
    return str(value)


def visible_spelling(value: Any) -> str:
    """The spelling without what a reader cannot see: extra spaces, and the Unicode form of accents."""
    return " ".join(unicodedata.normalize("NFC", spelling(value)).split())
