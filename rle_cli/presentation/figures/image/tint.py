"""A heat map laid over its picture."""

from typing import Any

import numpy as np

from rle_cli.core import Array
from rle_cli.methods.registry import METHODS
from rle_cli.render.style import colour, colour_limit
from rle_cli.results.result import Result


def heat_limit(result: Result) -> float:
    record = result.record
    quantile = METHODS[record.method].map_quantile if record.method in METHODS else 1
    stderr = None if "cells" in result.samples else record.stderr  # the grid's errors are not a finer map's
    return colour_limit(record, [np.quantile(np.abs(np.asarray(result.heatmap)), quantile)], stderr)


def faded(picture: Any) -> Array:
    """Light grey in 43 steps, which halves a PNG's size and cannot be seen."""
    grey = picture @ [0.299, 0.587, 0.114]
    return np.repeat((90 + grey // 6 * 3.9).astype(np.uint8)[..., None], 3, axis=2)


def tinted(result: Result) -> Array:
    """The attributions' colours, shaded by the grey picture so that the subject stays visible."""
    shade = 0.25 + 0.75 * faded(result.picture)[..., :1] / 255
    tint = colour(result.heatmap, heat_limit(result))[..., :3]
    return (255 * (0.8 * tint * shade + 0.2 * (tint + shade) / 2)).astype(np.uint8)
