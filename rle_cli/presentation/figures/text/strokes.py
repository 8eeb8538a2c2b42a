"""What arcs and links share: the words' size, the line that joins a pair, and its value."""

import numpy as np
from numpy.typing import ArrayLike

from rle_cli.presentation.figures.fonts import text_width
from rle_cli.presentation.figures.page import Page, Shape, Text, box
from rle_cli.presentation.figures.style import MUTED, colour
from rle_cli.presentation.wording.numbers import signed
from rle_cli.results.pairs import Cell

WORD_SIZE = 10  # points
WORD_SPACE = 0.16  # inches
WORD_LENGTH = 26  # characters
_VALUE_SIZE = 7.5
_PALEST = 0.3  # the palette's middle is near white, where a thin line would vanish


def stroke(points: ArrayLike, cell: Cell, limit: float) -> Shape:
    """A line through (k, 2) points. Its colour and width are fullest for a pair as large as `limit`."""
    strength = abs(cell.value) / limit
    return Shape(points, colour(np.sign(cell.value) * max(strength, _PALEST), 1), 1 + 2.5 * strength)


def write_value(page: Page, x: float, y: float, effect: float) -> None:
    """On a white ground, which hides the lines behind it."""
    value = signed(effect)
    width = text_width(value, _VALUE_SIZE) + 0.03
    page.add(box(x - width / 2, y - 0.06, width, 0.12, "white"))
    page.add(Text(x, y, value, _VALUE_SIZE, MUTED, "center"))
