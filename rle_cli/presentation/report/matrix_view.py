"""What the page knows of a result's matrices of pairs. `matrix.js` draws them."""

from typing import Any

import numpy as np

from rle_cli.presentation.figures.matrices import cell_limit
from rle_cli.presentation.wording.numbers import signed, with_error
from rle_cli.presentation.wording.pairs import blank_cell_text
from rle_cli.results.explanation import Explanation
from rle_cli.results.pairs import Cell, PairMatrix

_MOST_ROWS = 50  # the cells of a larger matrix are too small to point at
# A larger one is cut down to so many parts: those of the strongest cells, then some of the strongest alone.
_LEADING_ROWS = 25
_STRONGEST_PARTS = 12
_MOST_UNTESTED_CELLS = 300  # which keeps the page small


def matrix_views(explanation: Explanation) -> list[dict[str, Any]]:
    """`together` first. A picture that is told in regions has their matrix instead."""
    if explanation.regions:
        return []
    return [_matrix_view(explanation, matrix) for matrix in reversed(explanation.pairs.symmetric)]


def _matrix_view(explanation: Explanation, matrix: PairMatrix) -> dict[str, Any]:
    """Effects are worded whole, as the lists give them, though a cell may hold only half."""
    limit = cell_limit(explanation, matrix.kind)
    cells = explanation.pairs.cells(matrix.kind)
    if matrix.stderr is None and explanation.quality.signal:
        cells = _strongest_cells(matrix)
    views = []
    for cell in cells:
        stderr = None if cell.stderr is None else cell.stderr / matrix.share
        effect = with_error(cell.value / matrix.share, stderr)
        views.append({"parts": cell.parts, "share": round(cell.value / limit, 2), "effect": effect})
    return {
        "kind": matrix.kind,
        "rows": _rows(explanation, cells),
        "cells": views,
        "blank": blank_cell_text(explanation),
        "limit": signed(limit / matrix.share),
    }


def _strongest_cells(matrix: PairMatrix) -> list[Cell]:
    """For a method without errors, which cannot tell the cells that stand out."""
    assert matrix.kind != "directed"
    rows, columns = np.triu_indices(len(matrix.values), 1)
    values = np.array(matrix.values)[rows, columns]
    strongest = np.argsort(-np.abs(values), kind="stable")[:_MOST_UNTESTED_CELLS]
    return [Cell((int(rows[k]), int(columns[k])), matrix.kind, float(values[k])) for k in strongest]


def _rows(explanation: Explanation, cells: list[Cell]) -> list[int]:
    """The parts that get a row and a column."""
    n = len(explanation.parts)
    if n <= _MOST_ROWS:
        return list(range(n))
    paired = [part for cell in sorted(cells, key=lambda cell: -abs(cell.value)) for part in cell.parts]
    ranked = list(dict.fromkeys([*paired, *explanation.strongest_parts(_STRONGEST_PARTS)]))
    return sorted(ranked[:_LEADING_ROWS])
