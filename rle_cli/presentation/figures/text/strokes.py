"""What arcs and links share: the words' size, the line that joins a pair, and its value."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rle_cli.presentation.figures.style import MUTED, colour
from rle_cli.presentation.wording.numbers import signed
from rle_cli.results.pairs import Cell

WORD_SIZE = 10  # points
WORD_SPACE = 0.16  # inches
WORD_LENGTH = 26  # characters
_PALEST = 0.3  # the palette's middle is near white, where a thin line would vanish


def stroke(cell: Cell, limit: float) -> dict[str, Any]:
    """A line's colour and width, which are fullest for a pair as large as `limit`."""
    strength = abs(cell.value) / limit
    return {"color": colour(np.sign(cell.value) * max(strength, _PALEST), 1), "linewidth": 1 + 2.5 * strength}


def write_value(axes: Axes, x: float, y: float, cell: Cell) -> None:
    """On a white ground, which hides the lines behind it."""
    ground = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
    axes.text(x, y, signed(cell.value), size=7.5, ha="center", va="center", color=MUTED, bbox=ground)
