"""Typing a table's cells as pandas would, whichever way its numbers are spelled."""

import re

import pandas as pd

from rle_cli.errors import InputError
from rle_cli.inputs.delimited import Cells

# What pandas reads as missing, and so what a model trained through pandas saw as missing.
_MISSING = ("", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "NULL", "null", "None")
_GROUP_MARKS = " \u00a0\u202f'’"
_MARKS = {"point": (".", ","), "comma": (",", ".")}  # the decimal mark, and the thousands mark


def _number(decimal: str) -> re.Pattern[str]:
    mark, thousands = _MARKS[decimal]
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands}{_GROUP_MARKS}]\d{{3}})+|\d+)"
    return re.compile(rf"[-+−]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?|[-+]?inf")


_NUMBERS = {decimal: _number(decimal) for decimal in _MARKS}


def typed_table(cells: Cells, decimal: str | None) -> pd.DataFrame:
    text = pd.DataFrame(cells.rows, columns=cells.header, dtype=object)
    text = text.mask(text.isin(_MISSING))
    # For each column, the decimal marks under which every cell is a number.
    readings = {name: _readings(text[name]) for name in text}
    certain = {marks[0] for marks in readings.values() if len(marks) == 1}
    if decimal is None and len(certain) == 1:
        (decimal,) = certain
    return pd.DataFrame({name: _typed(text[name], readings[name], decimal, cells) for name in text})


def _readings(column: pd.Series) -> list[str]:
    values = column.dropna().unique()
    return [decimal for decimal, number in _NUMBERS.items() if all(map(number.fullmatch, values))]


def _typed(column: pd.Series, readings: list[str], decimal: str | None, cells: Cells) -> pd.Series:
    values = column.dropna()
    if not readings:
        if values.str.lower().isin(("true", "false")).all():
            return column.str.lower().map({"true": True, "false": False})
        return column.infer_objects()
    if len(readings) == 2 and decimal is None:
        # In a comma-separated file a bare 1.234 has a decimal point; elsewhere it may be 1234.
        marks = "," if cells.delimiter in ",\t" else ",."
        for row, value in values.items():
            if any(mark in value for mark in marks):
                raise InputError(
                    f"has {value!r} in column {column.name!r} on line {cells.lines[row]}, which could be "
                    "a fraction or thousands; give --decimal point or --decimal comma"
                )
    mark, thousands = _MARKS[decimal if decimal in readings else readings[0]]
    plain = str.maketrans({mark: ".", "−": "-"} | dict.fromkeys(thousands + _GROUP_MARKS))
    # Python's own parser gives back the very float that was written; pandas' can be a digit off.
    numbers = column.map(lambda value: _parse(value.translate(plain)), na_action="ignore")
    return pd.to_numeric(numbers)


def _parse(number: str) -> float:
    return int(number) if number.lstrip("+-").isdecimal() and len(number) < 19 else float(number)
