"""A picture with its grid of patches, and pairs drawn as links on it."""

from math import isqrt

import numpy as np
from matplotlib.patches import FancyArrowPatch
from matplotlib.patheffects import withStroke

from rle_cli.core import Array, patch_bounds
from rle_cli.render.sheet import INK, MUTED, Sheet, colour
from rle_cli.results.record import Pair, Record

PICTURE_WIDTH = 2.8  # at the sheet's resolution, exactly twice 224 pixels


def faded(picture: Array) -> Array:
    """Light grey in 43 steps, which halves a PNG's size and cannot be seen."""
    grey = picture @ [0.299, 0.587, 0.114]
    return np.repeat((90 + grey // 6 * 3.9).astype(np.uint8)[..., None], 3, axis=2)


def _cuts(x: float, y: float, width: float, record: Record, picture: Array) -> tuple[Array, Array]:
    side, scale = isqrt(len(record.parts)), width / picture.shape[1]
    return x + scale * patch_bounds(picture.shape[1], side), y + scale * patch_bounds(len(picture), side)


def label_patches(
    sheet: Sheet, x: float, y: float, record: Record, picture: Array, width: float = PICTURE_WIDTH
) -> None:
    xs, ys = _cuts(x, y, width, record, picture)
    for k in range(0, len(xs) - 1, len(xs) // 11 + 1):
        sheet.text(xs[k : k + 2].mean(), y - 0.1, f"c{k + 1}", 7, MUTED, ha="center")
        sheet.text(x - 0.04, ys[k : k + 2].mean(), f"r{k + 1}", 7, MUTED, ha="right")


def draw_links(
    sheet: Sheet, x: float, y: float, width: float, record: Record, picture: Array, pairs: list[Pair], limit: float
) -> None:
    sheet.picture(x, y, width, faded(picture))
    label_patches(sheet, x, y, record, picture, width)
    xs, ys = _cuts(x, y, width, record, picture)
    sheet.axes.vlines(xs, ys[0], ys[-1], "white", linewidth=0.5)
    sheet.axes.hlines(ys, xs[0], xs[-1], "white", linewidth=0.5)
    side = len(xs) - 1
    centres = np.array([(xs[c : c + 2].mean(), ys[r : r + 2].mean()) for r in range(side) for c in range(side)])
    for pair in reversed(pairs):
        ends = centres[list(pair.parts)]
        # A bend keeps a long link from hiding the short ones along its line.
        bend = 0.18 if np.hypot(*(ends[0] - ends[1])) > 1.5 * width / side else 0
        thickness = 1.5 + 3 * abs(pair.value) / limit
        sheet.axes.add_artist(
            FancyArrowPatch(
                *ends,
                arrowstyle="-",
                connectionstyle=f"arc3,rad={bend}",
                shrinkA=0,
                shrinkB=0,
                zorder=3,
                color=colour(pair.value, limit),
                linewidth=thickness,
                path_effects=[withStroke(linewidth=thickness + 1.6, foreground="white")],
            )
        )
        sheet.line(
            ends[:, 0],
            ends[:, 1],
            "none",
            marker="o",
            markersize=4.5,
            markerfacecolor=INK,
            markeredgecolor="white",
            zorder=4,
        )
