"""A picture with its grid of patches, and pairs drawn as links on it."""

from math import isqrt

import numpy as np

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
        sheet.text(xs[k : k + 2].mean(), y - 0.1, f"c{k + 1}", 7, MUTED, align="center")
        sheet.text(x - 0.04, ys[k : k + 2].mean(), f"r{k + 1}", 7, MUTED, align="right")


def draw_links(
    sheet: Sheet, x: float, y: float, width: float, record: Record, picture: Array, pairs: list[Pair], limit: float
) -> None:
    sheet.picture(x, y, width, faded(picture))
    label_patches(sheet, x, y, record, picture, width)
    xs, ys = _cuts(x, y, width, record, picture)
    sheet.grid(xs, ys, 0.5)
    side = len(xs) - 1
    centres = np.array([(xs[c : c + 2].mean(), ys[r : r + 2].mean()) for r in range(side) for c in range(side)])
    along = np.linspace(0, 1, 30)[:, None]
    for pair in reversed(pairs):
        start, end = centres[list(pair.parts)]
        across, down = end - start
        # A bend keeps a long link from hiding the short ones along its line.
        bend = 0.36 if np.hypot(across, down) > 1.5 * width / side else 0
        link = start + along * (end - start) + bend * along * (1 - along) * [-down, across]
        thickness = 1.5 + 3 * abs(pair.value) / limit
        sheet.line(link[:, 0], link[:, 1], "white", thickness + 1.6)
        sheet.line(link[:, 0], link[:, 1], colour(pair.value, limit), thickness)
    ends = centres[sorted({part for pair in pairs for part in pair.parts})]
    for size, fill in ((5.5, "white"), (3.5, INK)):
        sheet.dots(ends[:, 0], ends[:, 1], size, fill)
