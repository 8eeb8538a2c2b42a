"""What charts of bars share: a row for each name, and a bar in red or blue."""

import numpy as np

from rle_cli.presentation.figures.fonts import text_width
from rle_cli.presentation.figures.page import Page, Shape, Text, box
from rle_cli.presentation.figures.style import MARGIN, TEXT_SIZE, colour

THICKNESS = 0.72  # of a bar, as a share of its row's height
_NAME_GAP = 0.1  # in inches


def names_edge(names: list[str]) -> float:
    """The x at which the room for bars begins."""
    return MARGIN + max(text_width(name, TEXT_SIZE) for name in names) + _NAME_GAP


def add_named_rows(page: Page, names: list[str], row_height: float) -> list[float]:
    """At the foot of the page. Returns the y of each row's middle."""
    right = names_edge(names) - _NAME_GAP
    middles = [page.extend(row_height) + row_height / 2 for _ in names]
    for name, middle in zip(names, middles, strict=True):
        page.add(Text(right, middle, name, align="right"))
    return middles


def bar(start: float, end: float, middle: float, row_height: float) -> Shape:
    """From one x to another: red if that is to the right, and blue if to the left."""
    height = THICKNESS * row_height
    return box(start, middle - height / 2, end - start, height, colour(0.7 * np.sign(end - start), 1))
