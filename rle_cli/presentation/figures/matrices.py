"""Pairs as a coloured matrix."""

import math

import numpy as np
from matplotlib.axes import Axes

from rle_cli.core import Array, Kind
from rle_cli.plaintext import printable
from rle_cli.presentation.figures.style import FAINT, MUTED, PALETTE, colour_bar, colour_limit, text_width
from rle_cli.presentation.wording.prediction import unit_text
from rle_cli.results.explanation import Explanation
from rle_cli.results.pairs import PairMatrix

_MOST_LABELS = 50  # more would overlap
_LABEL_LENGTH = 22
_HEADINGS = {"adjacent": "Effect of being adjacent", "together": "Effect of being present together"}


def cell_limit(explanation: Explanation, kind: Kind) -> float:
    """The value that gets full colour in the matrix of that kind."""
    return colour_limit(explanation, [cell.value for cell in explanation.pairs.cells(kind)])


def matrix_size(explanation: Explanation) -> float:
    """The side of a matrix with its labels, in inches."""
    labels = max(text_width(printable(part, _LABEL_LENGTH), 8.5) for part in explanation.parts)
    cells = float(np.clip(0.24 * len(explanation.parts), 2.4, 5.5))
    return cells + labels + 0.3


def draw_matrix(axes: Axes, bar: Axes, explanation: Explanation, matrix: PairMatrix, stride: int | None = None) -> None:
    """Draw it on `axes` and its scale on `bar`. Every `stride`-th part is labelled; by default, as many as fit."""
    n = len(explanation.parts)
    limit = cell_limit(explanation, matrix.kind)
    palette = PALETTE.with_extremes(bad=FAINT)
    axes.imshow(_coloured_values(explanation, matrix), palette, vmin=-limit, vmax=limit, interpolation="none")
    ticks = range(0, n, stride or math.ceil(n / _MOST_LABELS))
    labels = [printable(explanation.parts[part], _LABEL_LENGTH) for part in ticks]
    size = min(8.5, 330 / len(ticks))
    axes.set_xticks(ticks, labels, size=size, rotation=90)
    axes.set_yticks(ticks, labels, size=size)
    for part in range(1, n):
        if explanation.crosses_fields((part - 1, part)):
            axes.axhline(part - 0.5, color=MUTED, linewidth=0.6)
            axes.axvline(part - 0.5, color=MUTED, linewidth=0.6)
    axes.tick_params(length=0, labelcolor=MUTED)
    axes.set(title=_HEADINGS[matrix.kind], frame_on=False)
    colour_bar(bar, limit, unit_text(explanation))


def _coloured_values(explanation: Explanation, matrix: PairMatrix) -> Array:
    """(n, n) with 0 for the pairs that do not stand out, unless the method has no errors to tell that by."""
    values = np.array(matrix.values)
    if explanation.pairs.are_tested or not explanation.quality.signal:
        values = np.zeros_like(values)
    for cell in explanation.pairs.cells(matrix.kind):
        row, column = cell.parts
        values[row, column] = cell.value
        values[column, row] = cell.value
    np.fill_diagonal(values, np.nan)  # own effects are in the overlay
    return values
