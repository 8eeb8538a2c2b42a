"""Pairs as coloured matrices."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.colors import to_rgba

from rle_cli.core import Array, Kind
from rle_cli.plaintext import printable
from rle_cli.presentation.figures.fonts import text_width
from rle_cli.presentation.figures.page import Page, Pixels, Shape, Text, as_bytes
from rle_cli.presentation.figures.scales import add_colour_bars
from rle_cli.presentation.figures.style import (
    FAINT,
    MARGIN,
    MUTED,
    TEXT_SIZE,
    colour,
    colour_limit,
)
from rle_cli.results.explanation import Explanation
from rle_cli.results.pairs import Cell, PairMatrix

MOST_LABELS = 50  # more would overlap
_LABEL_LENGTH = 22  # in characters
_HEADINGS = {"adjacent": "Effect of being adjacent", "together": "Effect of being present together"}
# In inches.
_HEADING_HEIGHT = 0.28
_LABEL_GAP = 0.06


@dataclass(frozen=True)
class Panel:
    """One matrix, with its heading and the names of its rows, which are those of its columns too."""

    heading: str
    names: Sequence[str]
    values: Array  # (n, n), where NaN is grey
    limit: float  # the value that gets full colour
    breaks: Sequence[int] = ()  # the rows before which a line is drawn
    stride: int | None = None  # every so many rows are labelled; by default, as many as fit

    @property
    def labels(self) -> dict[int, str]:
        """By row."""
        n = len(self.names)
        rows = range(0, n, self.stride or math.ceil(n / MOST_LABELS))
        return {row: printable(self.names[row], _LABEL_LENGTH) for row in rows}

    @property
    def label_size(self) -> float:
        """In points."""
        return min(TEXT_SIZE, 330 / len(self.labels))

    @property
    def label_room(self) -> float:
        """What the labels take, left of the cells and below them."""
        size = self.label_size
        return max(text_width(label, size) for label in self.labels.values()) + _LABEL_GAP

    @property
    def side(self) -> float:
        """Of the cells' square."""
        return min(max(0.2 * len(self.names), 2.6), 5.5)

    @property
    def width(self) -> float:
        """With the labels."""
        return self.label_room + self.side

    @property
    def height(self) -> float:
        """With the heading and the labels."""
        return _HEADING_HEIGHT + self.side + self.label_room


def cell_limit(explanation: Explanation, kind: Kind) -> float:
    """The value that gets full colour in the matrix of that kind."""
    return colour_limit(explanation, [cell.value for cell in explanation.pairs.cells(kind)])


def whole_effect(explanation: Explanation, kind: Kind, cell: Cell) -> float:
    """Of a pair, as the lists give it. Its cell may hold only half."""
    matrix = explanation.pairs.matrix(kind)
    assert matrix
    return cell.value / matrix.share


def pairs_panel(explanation: Explanation, matrix: PairMatrix, stride: int | None = None) -> Panel:
    """One of the explanation's matrices, with a line between fields. A cell shows its pair's whole effect."""
    parts = explanation.parts
    breaks = [part for part in range(1, len(parts)) if explanation.crosses_fields((part - 1, part))]
    values = _coloured_values(explanation, matrix) / matrix.share
    limit = cell_limit(explanation, matrix.kind) / matrix.share
    return Panel(_HEADINGS[matrix.kind], parts, values, limit, breaks, stride)


def width_for(panels: Sequence[Panel]) -> float:
    """Of a page on which they stand side by side."""
    return sum(panel.width + 2 * MARGIN for panel in panels)


def add_panels(page: Page, panels: Sequence[Panel], unit: str) -> None:
    """Side by side at the foot of the page, each above its colours' scale."""
    top = page.extend(max(panel.height for panel in panels) + 0.14)
    share = page.width / len(panels)
    bars = []
    for position, panel in enumerate(panels):
        left = position * share + (share - panel.width) / 2
        bars.append((draw_panel(page, panel, left, top), panel.limit))
    add_colour_bars(page, bars, min(panel.side for panel in panels), unit)


def draw_panel(page: Page, panel: Panel, left: float, top: float) -> float:
    """In room that the page has already. Returns the x of the cells' centre."""
    side = panel.side
    left += panel.label_room
    centre = left + side / 2
    page.add(Text(centre, top + 0.15, panel.heading, 9, align="center", weight="bold"))
    top += _HEADING_HEIGHT

    colours = colour(panel.values, panel.limit)
    colours[np.isnan(panel.values)] = to_rgba(FAINT)
    page.add(Pixels(left, top, side, side, as_bytes(colours)))
    cell = side / len(panel.names)
    for row in panel.breaks:
        page.add(Shape([(left, top + row * cell), (left + side, top + row * cell)], MUTED, 0.6))
        page.add(Shape([(left + row * cell, top), (left + row * cell, top + side)], MUTED, 0.6))

    size = panel.label_size
    for row, label in panel.labels.items():
        middle = (row + 0.5) * cell
        page.add(Text(left - _LABEL_GAP, top + middle, label, size, MUTED, "right"))
        page.add(Text(left + middle, top + side + _LABEL_GAP, label, size, MUTED, "right", is_turned=True))
    return centre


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
