"""relations.png: the strongest pairs drawn on the input, and the matrices that they come from."""

from math import isqrt

import numpy as np

from rle_cli.core import Array
from rle_cli.plaintext import printable
from rle_cli.render.arcs import Arcs
from rle_cli.render.captions import TITLE_HEIGHT, colour_limit, draw_title
from rle_cli.render.lettering import fitted, text_width
from rle_cli.render.patch_grid import draw_links
from rle_cli.render.sheet import FAINT, MARGIN, MUTED, Sheet, colour
from rle_cli.results.record import Pair, Record
from rle_cli.results.wording import no_pairs_text, unit_text

_LINKS, _ARCS = 10, 6  # more would hide one another
_MOST_LABELS = 50
_HEADINGS = {"adjacent": "Effect of being adjacent", "together": "Effect of being present together"}


def draw(record: Record, picture: Array | None) -> bytes:
    kinds: list[str] = [kind for kind, _, _ in record.pair_matrices()]
    pairs = {kind: [pair for pair in record.pairs if pair.kind == kind] for kind in kinds}
    limits = {kind: colour_limit(record, [pair.value for pair in listed]) for kind, listed in pairs.items()}
    strongest = {kind: listed[: _ARCS if picture is None else _LINKS] for kind, listed in pairs.items()}
    matrix = _Matrix(record)
    top = TITLE_HEIGHT + 0.2
    if picture is not None:
        left = MARGIN + 0.2 + matrix.side + 0.2
        height = max(matrix.height, 0.3 + matrix.side * len(picture) / picture.shape[1])
        sheet = Sheet(left + matrix.width + MARGIN, top + height + 0.1)
        draw_links(sheet, MARGIN + 0.2, top + 0.3, matrix.side, record, picture, strongest[kinds[0]], limits[kinds[0]])
    else:
        width = max(7.0, len(kinds) * (matrix.width + MARGIN) + MARGIN)
        left = (width - len(kinds) * (matrix.width + MARGIN) + MARGIN) / 2
        # A table's columns have no order, so only its matrix is drawn.
        arcs = Arcs(record, strongest, width) if record.modality == "text" and record.pairs else None
        sheet = Sheet(width, top + (arcs.height if arcs else 0) + matrix.height + 0.1)
        if arcs:
            arcs.draw(sheet, top, limits)
            top += arcs.height
    draw_title(sheet, record)
    sheet.text(MARGIN, TITLE_HEIGHT - 0.03, fitted(_legend(record, kinds), 8.5, sheet.width - 2 * MARGIN), 8.5)
    for position, kind in enumerate(kinds):
        matrix.draw(sheet, left + position * (matrix.width + MARGIN), top, kind, pairs[kind], limits[kind])
    return sheet.png()


def _legend(record: Record, kinds: list[str]) -> str:
    if not record.pairs:
        return no_pairs_text(record)
    tested = "Strongest pairs" + (
        "" if record.exact else " beyond the noise" if record.relations_stderr else ", not tested against noise"
    )
    return (
        f"{tested}: adjacent above (an arrow marks the stronger order), together below."
        if len(kinds) == 2
        else f"{tested}."
    )


class _Matrix:
    def __init__(self, record: Record) -> None:
        self._record = record
        n = len(record.parts)
        self.side = 4.2 if record.modality == "image" else float(np.clip(0.24 * n, 2.2, 5.5))
        self._stride = isqrt(n) if record.modality == "image" else -(-n // _MOST_LABELS)
        self._size = round(min(8.5, 60 * self.side * self._stride / n))
        self._labels = [printable(part, 22) for part in record.parts[:: self._stride]]
        self._gutter = max(text_width(label, self._size) for label in self._labels) + 0.12
        self.width = self._gutter + self.side
        self.height = 0.3 + self.side + self._gutter + 0.65

    def draw(self, sheet: Sheet, x: float, y: float, kind: str, pairs: list[Pair], limit: float) -> None:
        record, side = self._record, self.side
        n = len(record.parts)
        left, top = x + self._gutter, y + 0.3
        values = np.zeros((n, n))
        if record.relations_stderr is None and record.signal:
            values += np.array(record.relations)
        for pair in pairs:
            values[pair.parts] = values[pair.parts[::-1]] = pair.value
        colours = colour(values, limit)
        colours[np.diag_indices(n)] = (0.85, 0.85, 0.85, 1)  # own effects are in the overlay
        sheet.text(left + side / 2, y + 0.15, _HEADINGS[kind], 9, bold=True, align="center")
        sheet.cells(left, top, side, side, colours)
        if n <= _MOST_LABELS:
            borders = np.linspace(0, side, n + 1)
            sheet.grid(left + borders, top + borders, 0.4)
        sheet.box(left, top, side, side, edge=FAINT)
        for position, label in enumerate(self._labels):
            offset = (position * self._stride + 0.5) * side / n
            sheet.text(left - 0.05, top + offset, label, self._size, MUTED, align="right")
            sheet.text(left + offset, top + side + 0.05, label, self._size, MUTED, align="right", upward=True)
        sheet.colour_bar(left, top + side + self._gutter + 0.08, side, limit, unit_text(record))
