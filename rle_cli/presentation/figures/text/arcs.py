"""Parts in a row, with the first kind of pair as arcs above them and the second below."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from rle_cli.plaintext import is_right_to_left, printable
from rle_cli.render.matrices import pairs_of
from rle_cli.render.style import text_width
from rle_cli.render.text.strokes import stroke, write_value
from rle_cli.results.record import Pair, Record

_SIZE = 10
_SPACE, _TALLEST = 0.16, 0.95  # in inches
_SHOWN, _VALUED = 6, 3  # how many arcs of a kind are drawn, and how many show their value


class Arcs:
    def __init__(self, record: Record, kinds: Sequence[str], room: float) -> None:
        families, self._room = [pairs_of(record, kind) for kind in kinds], room
        # An arrangement that the text lacks gets no arc, which would say that it has it.
        lacking = [("adjacent", one.members) for one in record.interactions if one.in_input is False]
        self._families = [
            ([pair for pair in pairs if (pair.kind, sorted(pair.parts)) not in lacking], limit)
            for pairs, limit in families
        ]
        self._names = [printable(part, 26) for part in record.parts]
        widths, n = np.array([text_width(name, _SIZE) + _SPACE for name in self._names]), len(self._names)
        self._upright = widths.sum() <= room
        self._size = _SIZE if self._upright else min(9, 62 * room / n)
        self._band = 0.3 if self._upright else (widths.max() - _SPACE) * self._size / _SIZE + 0.15
        widths = widths + min((room - widths.sum()) / n, 0.5) if self._upright else np.full(n, room / n)
        self._centres = (room - widths.sum()) / 2 + np.cumsum(widths) - widths / 2
        self._centres = room - self._centres if is_right_to_left(" ".join(record.parts)) else self._centres
        self._reach = [
            max([0.05, *(self._rise(pair) + 0.25 for pair in pairs[:_SHOWN])]) for pairs, _ in self._families
        ]
        self.height = sum(self._reach) + self._band

    def draw(self, axes: Axes) -> None:
        top = self._band / 2 + self._reach[0]
        axes.set(xlim=(0, self._room), ylim=(top - self.height, top), xticks=[], yticks=[], frame_on=False)
        for x, name in zip(self._centres, self._names, strict=True):
            axes.text(x, 0, name, size=self._size, ha="center", va="center", rotation=0 if self._upright else 90)
        for direction, (pairs, limit) in zip((1, -1), self._families, strict=False):
            for rank, pair in reversed(list(enumerate(pairs[:_SHOWN]))):
                self._draw_arc(axes, pair, direction, abs(pair.value) / limit, valued=rank < _VALUED)

    def _draw_arc(self, axes: Axes, pair: Pair, direction: int, strength: float, valued: bool) -> None:
        start, end = (ends := self._centres[list(pair.parts)]) + np.sign(np.diff(ends)) * [0.03, -0.03]
        angles = np.linspace(0, np.pi, 41)
        xs = (start + end) / 2 + (start - end) / 2 * np.cos(angles)
        ys = direction * (self._band / 2 + self._rise(pair) * np.sin(angles))
        axes.plot(xs, ys, **stroke(pair, strength), marker="v", markevery=[40] * pair.directed)
        if valued:
            write_value(axes, xs[20], ys[20] + direction * 0.1, pair)

    def _rise(self, pair: Pair) -> float:
        span = abs(np.diff(self._centres[list(pair.parts)])[0])
        return 0.12 + (_TALLEST - 0.12) * (span / max(np.ptp(self._centres), 3)) ** 0.7
