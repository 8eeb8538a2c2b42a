"""Numbers written with decimal commas or thousands marks, respelled so that pandas reads them.

A convention is "point" or "comma", after its decimal mark, as in --decimal.
"""

import re
from collections.abc import Collection

import pandas as pd
from pandas._libs.parsers import STR_NA_VALUES as MISSING

from rle_cli.errors import InputError
from rle_cli.notices import Notice

_DECIMAL_MARKS = {"point": ".", "comma": ","}
_THOUSANDS_MARKS = {"point": ",", "comma": "."}
_OTHER_THOUSANDS_MARKS = " \u00a0\u202f'’"  # under either convention
# A column that is known to hold numbers may still have stray words among them.
_SMALLEST_SHARE_OF_NUMBERS = 0.5


def _number_pattern(convention: str) -> re.Pattern[str]:
    mark = _DECIMAL_MARKS[convention]
    thousands = _THOUSANDS_MARKS[convention] + _OTHER_THOUSANDS_MARKS
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands}]\d{{3}})+|\d+)"
    return re.compile(rf"[-+−]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?|[-+]?inf")


_NUMBER_PATTERNS = {convention: _number_pattern(convention) for convention in _DECIMAL_MARKS}


def respelled(
    written: pd.DataFrame, delimiter: str, decimal: str | None, known: Collection[str]
) -> tuple[pd.DataFrame, list[Notice]]:
    """The cells with each column of numbers spelled plainly, and what had to be assumed.

    `decimal` is the value of --decimal. `known` names the columns that the model or the background takes as numbers.
    """
    may_hold_lists = delimiter == "," and decimal is None
    fitting = _fitting_conventions(written, known, may_hold_lists)
    of_file = decimal or _shared_convention(fitting)
    plain = written.copy()
    notices = []
    for name, conventions in fitting.items():
        column = written[name]
        chosen = of_file if of_file in conventions else conventions[0]
        if decimal is None and len(conventions) == 2:
            notices += _check_ambiguous(column, delimiter, of_file)
        if may_hold_lists and conventions == ["comma"] and name not in known:
            notices.append(Notice("cell-type", f"The commas in column {name!r} were read as decimal marks."))
        plain[name] = column.map({cell: _plain(cell, chosen) for cell in column.unique()})
    return plain, notices


def _fitting_conventions(written: pd.DataFrame, known: Collection[str], may_hold_lists: bool) -> dict[str, list[str]]:
    """For each column of numbers, the conventions under which its cells are numbers."""
    fitting = {}
    has_points = False
    for name, column in written.items():
        values = {cell.strip() for cell in column.unique()} - MISSING
        conventions = _conventions_of(values, name in known)
        if conventions:
            fitting[name] = conventions
        if "point" in conventions and any("." in value for value in values):
            has_points = True
    if may_hold_lists and has_points:
        # Among numbers with points, a quoted "1,2" may as well be a list: it stays text, as in pandas.
        return {name: conventions for name, conventions in fitting.items() if conventions != ["comma"] or name in known}
    return fitting


def _conventions_of(values: set[str], is_known: bool) -> list[str]:
    counts = {}
    for convention, pattern in _NUMBER_PATTERNS.items():
        counts[convention] = sum(1 for value in values if pattern.fullmatch(value))
    needed: float = len(values)
    if is_known:
        needed = max(*counts.values(), _SMALLEST_SHARE_OF_NUMBERS * len(values))
    return [convention for convention, count in counts.items() if count >= needed]


def _shared_convention(fitting: dict[str, list[str]]) -> str | None:
    """The convention of the columns that fit only one, if they agree."""
    certain = {conventions[0] for conventions in fitting.values() if len(conventions) == 1}
    return certain.pop() if len(certain) == 1 else None


def _check_ambiguous(column: pd.Series, delimiter: str, of_file: str | None) -> list[Notice]:
    """For a column that fits both conventions: refuse a cell such as 1,234, or say how the other columns decided it."""
    # Between commas or tabs, a point is a decimal one unless another column shows otherwise.
    doubtful_marks = "," if delimiter in ",\t" and of_file != "comma" else ",."
    doubtful = column[column.str.contains(rf"\d[{doubtful_marks}]\d")]
    if doubtful.empty:
        return []
    cell = doubtful.iloc[0].strip()
    where = f"{cell!r} in column {column.name!r} on line {doubtful.index[0]}"
    if of_file is None:
        raise InputError(
            f"has {where}, which could be a fraction or thousands; give --decimal point or --decimal comma"
        )
    if _THOUSANDS_MARKS[of_file] not in cell:
        return []
    return [Notice("cell-type", f"{where} was read as thousands, going by the other columns; --decimal changes that.")]


def _plain(cell: str, convention: str) -> str:
    cell = cell.strip()
    if not _NUMBER_PATTERNS[convention].fullmatch(cell):
        return cell
    dropped = _THOUSANDS_MARKS[convention] + _OTHER_THOUSANDS_MARKS
    return cell.translate(str.maketrans(f"{_DECIMAL_MARKS[convention]}−", ".-", dropped))
