"""overlay.png for a picture."""

import numpy as np

from rle_cli.core import Array
from rle_cli.render.captions import TITLE_HEIGHT, colour_limit, draw_title
from rle_cli.render.patch_grid import PICTURE_WIDTH, faded, label_patches
from rle_cli.render.sheet import MARGIN, Sheet, colour
from rle_cli.results.record import Record
from rle_cli.results.wording import unit_text

_GAP = 0.45


def heat_limit(record: Record, heatmap: Array) -> float:
    # A gradient map has a few extreme pixels that would leave all others pale.
    return colour_limit(record, [np.quantile(np.abs(heatmap), 0.995 if record.method == "ig" else 1)], record.stderr)


def tinted(picture: Array, heatmap: Array, limit: float) -> Array:
    """The attributions' colours, shaded by the grey picture so that the subject stays visible."""
    shade = 0.25 + 0.75 * faded(picture)[..., :1] / 255
    tint = colour(heatmap, limit)[..., :3]
    return (255 * (0.8 * tint * shade + 0.2 * (tint + shade) / 2)).astype(np.uint8)


def draw(record: Record, picture: Array, heatmap: Array) -> bytes:
    height = PICTURE_WIDTH * len(picture) / picture.shape[1]
    top, right = TITLE_HEIGHT + 0.15, MARGIN + PICTURE_WIDTH + _GAP
    sheet = Sheet(right + PICTURE_WIDTH + MARGIN, top + height + 0.85)
    limit = heat_limit(record, heatmap)
    draw_title(sheet, record)
    sheet.picture(MARGIN, top, PICTURE_WIDTH, picture)
    sheet.picture(right, top, PICTURE_WIDTH, tinted(picture, heatmap, limit))
    label_patches(sheet, right, top, record, picture)
    per_area = {"ig": ", per pixel", "shap": ", per pixel", "rle": ", per patch"}.get(record.method, "")
    sheet.colour_bar(right, top + height + 0.15, PICTURE_WIDTH, limit, unit_text(record) + per_area)
    return sheet.png()
