"""Two fields, one above the other, with a line for each pair of words between them."""

import numpy as np
from matplotlib.axes import Axes

from rle_cli.plaintext import is_right_to_left, printable
from rle_cli.presentation.figures.matrices import cell_limit
from rle_cli.presentation.figures.style import MUTED, bare, text_width
from rle_cli.presentation.figures.text.strokes import WORD_LENGTH, WORD_SIZE, WORD_SPACE, stroke, write_value
from rle_cli.results.explanation import Explanation
from rle_cli.results.pairs import Cell

_MOST_LINES = 8  # more would hide one another
_VALUE_PLACES = (0.5, 0.25, 0.75)  # how far along their lines the strongest pairs' values stand, to keep them apart
# Where the lines begin and end, in inches from the top.
_TOP = 0.52
_BOTTOM = 1.38


def cells_between_fields(explanation: Explanation) -> list[Cell]:
    """The `together` pairs whose words lie in two fields, strongest first."""
    return [cell for cell in explanation.pairs.cells("together") if explanation.crosses_fields(cell.parts)]


class Links:
    """For the two fields of the strongest pair between fields. Lengths are in inches."""

    height = 1.9

    def __init__(self, explanation: Explanation, room: float) -> None:
        self._explanation = explanation
        self._room = room
        between = cells_between_fields(explanation)
        self._fields = self._fields_of(between[0])
        self._cells = [cell for cell in between if self._fields_of(cell) == self._fields][:_MOST_LINES]

    def draw(self, axes: Axes) -> None:
        """On axes that are `room` wide and `height` high."""
        bare(axes, xlim=(0, self._room), ylim=(self.height, 0))
        upper, lower = self._fields
        centres = self._write_field(axes, upper, y=0.38, heading_y=0.14)
        centres |= self._write_field(axes, lower, y=1.52, heading_y=1.76)
        limit = cell_limit(self._explanation, "together")
        for rank, cell in reversed(list(enumerate(self._cells))):  # the strongest lies on top
            xs = [centres[part] for part in cell.parts]
            axes.plot(xs, [_TOP, _BOTTOM], **stroke(cell, limit))
            if rank < len(_VALUE_PLACES):
                along = _VALUE_PLACES[rank]
                write_value(axes, np.interp(along, (0, 1), xs), _TOP + (_BOTTOM - _TOP) * along, cell)

    def _fields_of(self, cell: Cell) -> list[str]:
        return [self._explanation.part_fields[part] for part in cell.parts]

    def _write_field(self, axes: Axes, field: str, y: float, heading_y: float) -> dict[int, float]:
        """Write a field's words, smaller if they would not fit. Returns each part's centre."""
        parts = [part for part, own in enumerate(self._explanation.part_fields) if own == field]
        names = [printable(self._explanation.parts[part], WORD_LENGTH) for part in parts]
        widths = np.array([text_width(name, WORD_SIZE) + WORD_SPACE for name in names])
        stretch = min(self._room / widths.sum(), 1.5)
        centres = (self._room - stretch * widths.sum()) / 2 + stretch * (np.cumsum(widths) - widths / 2)
        if is_right_to_left(" ".join(names)):
            centres = self._room - centres
        axes.text(0, heading_y, printable(field, 40), color=MUTED, va="center")
        for x, name in zip(centres, names, strict=True):
            axes.text(x, y, name, size=WORD_SIZE * min(stretch, 1), ha="center", va="center", in_layout=False)
        return dict(zip(parts, centres, strict=True))
