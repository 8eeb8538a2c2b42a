"""Parts in a row, with adjacent pairs as arcs above them and pairs present together below."""

import numpy as np

from rle_cli.plaintext import printable
from rle_cli.render.lettering import text_width
from rle_cli.render.sheet import MARGIN, MUTED, Sheet, colour
from rle_cli.results.record import Pair, Record
from rle_cli.results.wording import signed

_SIZE = 10
_SPACE = 0.16
_TALLEST = 0.95
_VALUED = 3  # how many arcs of a kind show their value


class Arcs:
    def __init__(self, record: Record, pairs: dict[str, list[Pair]], width: float) -> None:
        self._pairs = pairs
        self._names = [printable(part, 26) for part in record.parts]
        room = width - 2 * MARGIN
        widths = np.array([text_width(name, _SIZE) + _SPACE for name in self._names])
        self._upright = widths.sum() <= room
        self._size = _SIZE if self._upright else min(9, 62 * room / len(widths))
        self._band = 0.3 if self._upright else (widths.max() - _SPACE) * self._size / _SIZE + 0.15
        widths = (
            widths + min((room - widths.sum()) / len(widths), 0.5)
            if self._upright
            else np.full(len(widths), room / len(widths))
        )
        self._centres = (width - widths.sum()) / 2 + np.cumsum(widths) - widths / 2
        self._reach = {
            kind: max((self._rise(pair) + 0.25 for pair in listed), default=0.05) for kind, listed in pairs.items()
        }
        self.height = sum(self._reach.values()) + self._band + 0.1

    def draw(self, sheet: Sheet, top: float, limits: dict[str, float]) -> None:
        upper_kind = next(iter(self._pairs))
        above = top + self._reach[upper_kind]
        for x, name in zip(self._centres, self._names, strict=True):
            sheet.text(x, above + self._band / 2, name, self._size, align="center", upward=not self._upright)
        for kind, pairs in self._pairs.items():
            base, direction = (above, -1) if kind == upper_kind else (above + self._band, 1)
            for pair in reversed(pairs):
                self._draw_arc(sheet, pair, base, direction, abs(pair.value) / limits[kind])
            for pair in pairs[:_VALUED]:
                x, y = self._centres[list(pair.parts)].mean(), base + direction * (self._rise(pair) + 0.1)
                width = text_width(signed(pair.value), 7.5) + 0.02
                sheet.box(x - width / 2, y - 0.06, width, 0.12, "white")
                sheet.text(x, y, signed(pair.value), 7.5, MUTED, align="center")

    def _draw_arc(self, sheet: Sheet, pair: Pair, base: float, direction: int, strength: float) -> None:
        start, end = self._centres[list(pair.parts)] + np.sign(np.diff(pair.parts)) * [0.03, -0.03]
        # The palette's middle is near white, where a thin line would vanish.
        ink = colour(np.sign(pair.value) * max(strength, 0.3), 1)
        angles = np.linspace(0, np.pi, 40)
        xs = (start + end) / 2 + (start - end) / 2 * np.cos(angles)
        sheet.line(xs, base + direction * self._rise(pair) * np.sin(angles), ink, 1 + 2.5 * strength)
        if pair.directed:
            size = 0.05 + 0.03 * strength
            sheet.shape(end + size * np.array([-1, 0, 1]), base + 0.04 - size * np.array([1.5, 0, 1.5]), ink)

    def _rise(self, pair: Pair) -> float:
        span = abs(np.diff(self._centres[list(pair.parts)])[0])
        return 0.12 + (_TALLEST - 0.12) * (span / max(np.ptp(self._centres), 3)) ** 0.7
