"""Cells that hold no single value. They are refused where they are used, and do no harm in other columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rle_cli.errors import InputError
from rle_cli.modalities.table.cells import Cells


@dataclass(frozen=True)
class UncomputedFormula:
    """A workbook's formula that was saved without its result."""

    address: str  # such as B2


def cell_problem(cell: Any, column: str, place: str = "") -> str | None:
    """Why a cell cannot be used, worded to follow an input's name. `place` is such as "in row 3"."""
    where = f"in column {column!r} {place}".rstrip()
    if isinstance(cell, UncomputedFormula):
        return (
            f"has a formula with no stored result in column {column!r} (cell {cell.address}); open the workbook "
            "in a spreadsheet program and save it, which computes its formulas"
        )
    if isinstance(cell, list | set | np.ndarray):
        return f"has a list {where}, where rle takes one value; join its items into one text, or give each a column"
    if isinstance(cell, dict):
        return f"has an object {where}, where rle takes one value; give each of its fields a column"
    return None


def refuse_unusable(cells: Cells, names: list[str]) -> None:
    """Raise for the first such cell in these columns."""
    for name in names:
        column = cells.frame[name]
        if column.dtype.kind not in "OV":
            continue
        for index, cell in column.items():
            if isinstance(cell, str | int | float):
                continue
            problem = cell_problem(cell, name, cells.place_of(index))
            if problem:
                raise InputError(problem)
