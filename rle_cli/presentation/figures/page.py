"""A figure as a list of marks, each at its final place. `painting.py` paints it, and `artists.py` makes it a Figure.

matplotlib's axes, ticks and layout take several times as long as a quick model's whole explanation, so the figures that
every input gets are set out by hand. Places are in inches from the top left, and sizes in points.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from rle_cli.core import Array
from rle_cli.presentation.figures.fonts import POINTS_PER_INCH
from rle_cli.presentation.figures.style import DPI, INK, MARGIN, TEXT_SIZE, title_height, title_lines
from rle_cli.results.explanation import Explanation

Align = Literal["left", "center", "right"]
Colour = Any  # in any form that matplotlib reads

DOTS = (0.1, 1.7)  # a dotted line's dashes and gaps, in its widths
_MIDDLE_OF_LINE = 0.32  # above the baseline, as a share of the size: between the middles of "x" and "0"


@dataclass(frozen=True)
class Text:
    """One line. (x, y) is its left end, centre or right end, at half the letters' height."""

    x: float
    y: float
    text: str
    size: float = TEXT_SIZE
    colour: Colour = INK
    align: Align = "left"
    weight: str = "normal"
    is_turned: bool = False  # so that it reads upward

    @property
    def baseline_point(self) -> tuple[float, float]:
        """(x, y), moved onto the baseline."""
        drop = _MIDDLE_OF_LINE * self.size / POINTS_PER_INCH
        if self.is_turned:
            return self.x + drop, self.y
        return self.x, self.y + drop


@dataclass(frozen=True)
class Shape:
    """A line through (k, 2) points, or with a `fill` the polygon that they enclose."""

    points: ArrayLike
    colour: Colour = INK
    line_width: float = 0.8
    fill: Colour = None
    is_dotted: bool = False


@dataclass(frozen=True)
class Pixels:
    """(H, W, 3) bytes, stretched over a box with no smoothing."""

    left: float
    top: float
    width: float
    height: float
    rgb: Array


Mark = Text | Shape | Pixels


def box(left: float, top: float, width: float, height: float, fill: Colour, line_width: float = 0) -> Shape:
    """A filled rectangle."""
    right = left + width
    bottom = top + height
    return Shape([(left, top), (right, top), (right, bottom), (left, bottom)], INK, line_width, fill)


def disc(x: float, y: float, radius: float, fill: Colour, line_width: float = 0) -> Shape:
    """A filled circle."""
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    return Shape(np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)]), INK, line_width, fill)


def as_bytes(rgba: Array) -> Array:
    """(..., 3) bytes for `Pixels`, from (..., 4) colours between 0 and 1."""
    return np.round(255 * rgba[..., :3]).astype(np.uint8)


@dataclass
class Page:
    """It has a fixed width and grows downward. A later mark lies on top of an earlier one."""

    width: float
    height: float = 0
    dpi: int = DPI
    marks: list[Mark] = field(default_factory=list)

    def add(self, *marks: Mark) -> None:
        """Put marks on it."""
        self.marks += marks

    def extend(self, height: float) -> float:
        """Make it so much longer, and return the top of the new room."""
        top = self.height
        self.height += height
        return top


def titled_page(explanation: Explanation, width: float, *notes: str) -> Page:
    """A page that so far has the prediction, the facts and any notes."""
    lines = title_lines(explanation, width, *notes)
    page = Page(width, title_height(lines))
    for line in lines:
        middle = line.baseline - _MIDDLE_OF_LINE * line.size / POINTS_PER_INCH
        page.add(Text(MARGIN, middle, line.text, line.size, line.ink, weight=line.weight))
    return page
