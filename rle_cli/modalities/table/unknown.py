"""Values that stand for "not known". Nobody can be advised to take one."""

import re

import numpy as np
import pandas as pd

from rle_cli.core import Array

# "none" is left out: it is as often a real answer, as in "other debtors: none".
_WHOLE_CELL = re.compile(r"[\W_]*(n/?a|n\.a\.|#n/a|nan|nat|null|unk|unkn)?[\W_]*", re.IGNORECASE)
_WITHIN_CELL = re.compile(
    r"(?<![a-z])(unknown|missing|undefined|unspecified|undisclosed|"
    r"not[ _-]?(known|available|specified|stated|given|provided|reported|recorded)|no[ _-](data|answer|info\w*))"
    r"(?![a-z])",
    re.IGNORECASE,
)
_SIGNS_WITH_MEANING = re.compile(r"[^\s?_.\-–—*\w()\[\]<>/#]")  # as in "+" or "$$"
_LOW_CODES = (-1, -9, -99, -999, -9999, -99999)
_HIGH_CODES = (999, 9999, 99999, 999999)
_FEWEST_OTHER_VALUES = 10  # among fewer, −1 is more likely a step of a scale
_HIGH_CODE_GAP = 3  # times the largest other value


def says_unknown(text: str) -> bool:
    """Whether a cell says so, as "?", "N/A" and "unknown / no account" do."""
    is_placeholder = _WHOLE_CELL.fullmatch(text) and not _SIGNS_WITH_MEANING.search(text)
    return bool(is_placeholder or _WITHIN_CELL.search(text))


def flags_unknown(column: str) -> bool:
    """Whether a column of 0 and 1 is named as the flag of an unknown value, as `job_unknown` and `job_nan` are."""
    ending = re.split("[_=]", column)[-1]
    return bool(_WITHIN_CELL.search(column)) or (ending != column and says_unknown(ending))


def unknown_numbers(name: str, numbers: Array) -> Array:
    """The values among a column's (rows,) numbers that are codes, such as −999 in a column that is never negative."""
    values = pd.unique(numbers[np.isfinite(numbers)])
    values.sort()
    if np.isin(values, (0, 1)).all() and flags_unknown(name):
        return np.ones(1)
    codes = []
    if len(values) > _FEWEST_OTHER_VALUES:
        if values[0] in _LOW_CODES and values[1] >= 0:
            codes.append(values[0])
        if values[-1] in _HIGH_CODES and values[-1] > _HIGH_CODE_GAP * values[-2]:
            codes.append(values[-1])
    return np.array(codes)
