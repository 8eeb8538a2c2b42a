"""Parts in a row, with adjacent pairs as arcs above them and pairs present together below."""

import numpy as np
from matplotlib.markers import CARETDOWN

from rle_cli.plaintext import printable
from rle_cli.render.sheet import MARGIN, MUTED, Sheet, colour, text_width
from rle_cli.results.record import Pair, Record
from rle_cli.results.wording import signed

_SIZE = 10
_SPACE = 0.16
_TALLEST = 0.95
_HALO = {"facecolor": "white", "edgecolor": "none", "pad": 0.5, "alpha": 0.85}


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
            if self._upright:
                sheet.text(x, above + 0.2, name, self._size, ha="center", va="baseline")
            else:
                sheet.text(x, above + self._band / 2, name, self._size, ha="center", va="center", rotation=90)
        angles = np.linspace(0, np.pi, 40)
        for kind, pairs in self._pairs.items():
            base, direction = (above, -1) if kind == upper_kind else (above + self._band, 1)
            for rank, pair in reversed(list(enumerate(pairs))):
                start, end = self._centres[list(pair.parts)] + np.sign(np.diff(pair.parts)) * [0.03, -0.03]
                strength = abs(pair.value) / limits[kind]
                # The palette's middle is near white, where a thin line would vanish.
                ink = colour(np.sign(pair.value) * max(strength, 0.3), 1)
                ys = base + direction * self._rise(pair) * np.sin(angles)
                sheet.line(
                    (start + end) / 2 + (start - end) / 2 * np.cos(angles),
                    ys,
                    ink,
                    1 + 2.5 * strength,
                    solid_capstyle="butt",
                )
                if pair.directed:
                    sheet.line(
                        [end], [base + 0.04], ink, marker=CARETDOWN, markersize=7 + 4 * strength, markeredgewidth=0
                    )
                if rank < 3:
                    sheet.text(
                        (start + end) / 2,
                        base + direction * (self._rise(pair) + 0.1),
                        signed(pair.value),
                        7.5,
                        MUTED,
                        ha="center",
                        bbox=_HALO,
                    )

    def _rise(self, pair: Pair) -> float:
        span = abs(np.diff(self._centres[list(pair.parts)])[0])
        return 0.12 + (_TALLEST - 0.12) * (span / max(np.ptp(self._centres), 3)) ** 0.7
