"""The line that joins a pair of words, and its value."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rle_cli.render.style import MUTED, colour
from rle_cli.results.numbers import signed
from rle_cli.results.record import Pair


def stroke(pair: Pair, strength: float) -> dict[str, Any]:
    # The palette's middle is near white, where a thin line would vanish.
    return {"color": colour(np.sign(pair.value) * max(strength, 0.3), 1), "linewidth": 1 + 2.5 * strength}


def write_value(axes: Axes, x: float, y: float, pair: Pair) -> None:
    ground = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
    axes.text(x, y, signed(pair.value), size=7.5, ha="center", va="center", color=MUTED, bbox=ground)
