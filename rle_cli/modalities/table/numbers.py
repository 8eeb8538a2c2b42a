"""Numbers written with decimal commas or thousands marks, respelled so that pandas reads them."""

import re
from collections.abc import Collection

import pandas as pd
from pandas._libs.parsers import STR_NA_VALUES as MISSING

from rle_cli.errors import InputError
from rle_cli.notices import Notice

_GROUP_MARKS = " \u00a0\u202f'’"
_MARKS = {"point": (".", ","), "comma": (",", ".")}  # the decimal mark, and the thousands mark
# A column that is known to hold numbers may still have a stray word among them.
_MOST_STRAYS = 0.5


def _number(decimal: str) -> re.Pattern[str]:
    mark, thousands = _MARKS[decimal]
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands}{_GROUP_MARKS}]\d{{3}})+|\d+)"
    return re.compile(rf"[-+−]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?|[-+]?inf")


_NUMBERS = {decimal: _number(decimal) for decimal in _MARKS}


def respelled(
    written: pd.DataFrame, delimiter: str, decimal: str | None, known: Collection[str]
) -> tuple[pd.DataFrame, list[Notice]]:
    """The cells with each column of numbers spelled plainly, and what had to be assumed.
    `known` names the columns that the model or the background takes as numbers."""
    values = {name: {cell.strip() for cell in column.unique()} - MISSING for name, column in written.items()}
    # For each column, the decimal marks under which its cells are numbers.
    readings = {name: _readings(values[name], name in known) for name in written}
    shown = {name: marks[0] for name, marks in readings.items() if len(marks) == 1}
    dotted = any("." in value for name in written if "point" in readings[name] for value in values[name])
    if delimiter == "," and dotted and decimal is None:
        # Among numbers with points, a quoted "1,2" may as well be a list: it stays text, as in pandas.
        for name in [name for name, mark in shown.items() if mark == "comma" and name not in known]:
            readings[name] = []
            del shown[name]
    usual = decimal or (next(iter(shown.values())) if len(set(shown.values())) == 1 else None)
    plain, notices = written.copy(), []
    for name, marks in readings.items():
        if not marks:
            continue
        chosen = usual if usual in marks else marks[0]
        both_ways = _first_with_a_mark(written[name], "," if delimiter in ",\t" and usual != "comma" else ",.")
        if len(marks) == 2 and decimal is None and both_ways:
            where = f"{both_ways[1]!r} in column {name!r} on line {both_ways[0]}"
            if usual is None:
                raise InputError(
                    f"has {where}, which could be a fraction or thousands; give --decimal point or --decimal comma"
                )
            if _MARKS[chosen][1] in both_ways[1]:
                message = f"{where} was read as thousands, going by the other columns; --decimal changes that."
                notices.append(Notice("cell-type", message))
        elif chosen == "comma" and delimiter == "," and decimal is None and name not in known:
            notices.append(Notice("cell-type", f"The commas in column {name!r} were read as decimal marks."))
        plain[name] = written[name].map({cell: _plain(cell, chosen) for cell in written[name].unique()})
    return plain, notices


def _readings(values: set[str], is_known: bool) -> list[str]:
    numbers = {decimal: sum(1 for value in values if number.fullmatch(value)) for decimal, number in _NUMBERS.items()}
    fewest = max(*numbers.values(), _MOST_STRAYS * len(values)) if is_known else len(values)
    return [decimal for decimal, count in numbers.items() if count >= fewest]


def _first_with_a_mark(column: pd.Series, marks: str) -> tuple[int, str] | None:
    marked = column[column.str.contains(rf"\d[{marks}]\d")]
    return (marked.index[0], marked.iloc[0].strip()) if len(marked) else None


def _plain(cell: str, decimal: str) -> str:
    mark, thousands = _MARKS[decimal]
    cell = cell.strip()
    plain = str.maketrans({mark: ".", "−": "-"} | dict.fromkeys(thousands + _GROUP_MARKS))
    return cell.translate(plain) if _NUMBERS[decimal].fullmatch(cell) else cell
