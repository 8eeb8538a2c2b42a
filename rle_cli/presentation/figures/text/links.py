"""Two fields, one above the other, with a line for each pair of words between them."""

import numpy as np
from matplotlib.axes import Axes

from rle_cli.plaintext import is_right_to_left, printable
from rle_cli.render.matrices import pairs_of
from rle_cli.render.style import MUTED, text_width
from rle_cli.render.text.strokes import stroke, write_value
from rle_cli.results.record import Record
from rle_cli.results.wording import crosses_fields

_SIZE, _SPACE = 10, 0.16
_SHOWN, _VALUED = 8, 3


class Links:
    """Drawn for the two fields of the strongest such pair. Lengths are in inches."""

    def __init__(self, record: Record, room: float) -> None:
        self._record, self._room, fields = record, room, record.fields or []
        together, self._limit = pairs_of(record, "together")
        between = [pair for pair in together if crosses_fields(record, pair.parts)]
        self._fields = [fields[part] for part in between[0].parts] if between else []
        self._pairs = [pair for pair in between if [fields[part] for part in pair.parts] == self._fields][:_SHOWN]
        self.height = 1.9 if between else 0.0

    def draw(self, axes: Axes) -> None:
        axes.set(xlim=(0, self._room), ylim=(self.height, 0), xticks=[], yticks=[], frame_on=False)
        centres = self._row(axes, self._fields[0], 0.38, 0.14) | self._row(axes, self._fields[1], 1.52, 1.76)
        for rank, pair in reversed(list(enumerate(self._pairs))):
            strength, xs = abs(pair.value) / self._limit, [centres[part] for part in pair.parts]
            axes.plot(xs, [0.52, 1.38], **stroke(pair, strength))
            if rank < _VALUED:
                along = (0.5, 0.25, 0.75)[rank]
                write_value(axes, np.interp(along, (0, 1), xs), 0.52 + 0.86 * along, pair)

    def _row(self, axes: Axes, field: str, y: float, heading_y: float) -> dict[int, float]:
        """Writes a field's words, smaller if they would not fit, and gives their centres."""
        parts = [part for part, own in enumerate(self._record.fields or ()) if own == field]
        names = [printable(self._record.parts[part], 26) for part in parts]
        widths = np.array([text_width(name, _SIZE) + _SPACE for name in names])
        scale = min(self._room / widths.sum(), 1.5)
        centres = (self._room - scale * widths.sum()) / 2 + scale * (np.cumsum(widths) - widths / 2)
        centres = self._room - centres if is_right_to_left(" ".join(names)) else centres
        axes.text(0, heading_y, printable(field, 40), color=MUTED, va="center")
        for x, name in zip(centres, names, strict=True):
            axes.text(x, y, name, size=_SIZE * min(scale, 1), ha="center", va="center", in_layout=False)
        return dict(zip(parts, centres, strict=True))
