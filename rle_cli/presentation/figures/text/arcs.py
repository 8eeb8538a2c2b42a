"""Parts in a row, with the first kind of pair as arcs above them and the second below."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from rle_cli.core import Array, Kind
from rle_cli.plaintext import is_right_to_left, printable
from rle_cli.presentation.figures.matrices import cell_limit
from rle_cli.presentation.figures.style import bare, text_width
from rle_cli.presentation.figures.text.strokes import WORD_LENGTH, WORD_SIZE, WORD_SPACE, stroke, write_value
from rle_cli.results.explanation import Explanation
from rle_cli.results.pairs import Cell

# How high arcs rise, in inches.
_LOWEST = 0.12
_TALLEST = 0.95
# More arcs of a kind, or more of their values, would hide one another.
_MOST_ARCS = 6
_MOST_VALUES = 3
_POINTS = 41  # on an arc


class _Row(NamedTuple):
    """How the words are set."""

    centres: Array  # (n,)
    size: float  # in points
    height: float
    rotation: int


class _Side(NamedTuple):
    """The arcs above the words, or those below."""

    cells: list[Cell]
    limit: float  # the value that gets full colour
    direction: int  # 1 for up, −1 for down


class Arcs:
    """Laid out in `room` inches when it is made, so that its `height` is known before there is a figure."""

    def __init__(self, explanation: Explanation, kinds: Sequence[Kind], room: float) -> None:
        self._room = room
        self._names = [printable(part, WORD_LENGTH) for part in explanation.parts]
        self._row = _set_row(self._names, room)
        if is_right_to_left(" ".join(explanation.parts)):
            self._row = self._row._replace(centres=room - self._row.centres)
        self._sides = []
        for kind, direction in zip(kinds, (1, -1), strict=False):
            # An arrangement that the text lacks gets no arc, which would say that it has it.
            cells = [cell for cell in explanation.pairs.cells(kind) if cell.in_input is not False]
            self._sides.append(_Side(cells[:_MOST_ARCS], cell_limit(explanation, kind), direction))
        self.height = sum(self._height_of(side) for side in self._sides) + self._row.height

    def draw(self, axes: Axes) -> None:
        """On axes that are `room` wide and `height` high."""
        row = self._row
        top = row.height / 2 + self._height_of(self._sides[0])
        bare(axes, xlim=(0, self._room), ylim=(top - self.height, top))
        for x, name in zip(row.centres, self._names, strict=True):
            axes.text(x, 0, name, size=row.size, ha="center", va="center", rotation=row.rotation)
        for side in self._sides:
            for rank, cell in reversed(list(enumerate(side.cells))):  # the strongest lies on top
                self._draw_arc(axes, cell, side, shows_value=rank < _MOST_VALUES)

    def _draw_arc(self, axes: Axes, cell: Cell, side: _Side, shows_value: bool) -> None:
        """Half an ellipse. A directed pair's ends in an arrowhead."""
        start, end = self._row.centres[list(cell.parts)]
        inset = 0.03 * np.sign(end - start)  # so that two arcs at one word do not join
        start += inset
        end -= inset
        angles = np.linspace(0, np.pi, _POINTS)
        xs = (start + end) / 2 + (start - end) / 2 * np.cos(angles)
        ys = side.direction * (self._row.height / 2 + self._rise(cell) * np.sin(angles))
        arrowheads = [_POINTS - 1] if cell.directed else []
        axes.plot(xs, ys, **stroke(cell, side.limit), marker="v", markevery=arrowheads)
        if shows_value:
            apex = _POINTS // 2
            write_value(axes, xs[apex], ys[apex] + side.direction * 0.1, cell)

    def _height_of(self, side: _Side) -> float:
        return max((self._rise(cell) + 0.25 for cell in side.cells), default=0.05)

    def _rise(self, cell: Cell) -> float:
        """A wider arc is higher, so that it clears those within it."""
        start, end = self._row.centres[list(cell.parts)]
        share_of_row = abs(end - start) / max(np.ptp(self._row.centres), 3)
        return _LOWEST + (_TALLEST - _LOWEST) * share_of_row**0.7


def _set_row(names: list[str], room: float) -> _Row:
    """Upright and spread out if the words fit so, and else turned on their ends."""
    n = len(names)
    widths = np.array([text_width(name, WORD_SIZE) + WORD_SPACE for name in names])
    if widths.sum() <= room:
        spare = min((room - widths.sum()) / n, 0.5)
        return _Row(_centres(widths + spare, room), WORD_SIZE, height=0.3, rotation=0)
    size = min(9, 62 * room / n)
    height = (widths.max() - WORD_SPACE) * size / WORD_SIZE + 0.15
    return _Row(_centres(np.full(n, room / n), room), size, height, rotation=90)


def _centres(widths: Array, room: float) -> Array:
    """(n,) of boxes with (n,) widths, side by side in the middle of the room."""
    return (room - widths.sum()) / 2 + np.cumsum(widths) - widths / 2
