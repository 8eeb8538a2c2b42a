"""A heat map laid over its picture."""

import numpy as np

from rle_cli.core import Array
from rle_cli.methods.registry import METHODS
from rle_cli.presentation.figures.style import colour, colour_limit
from rle_cli.results.result import Result

_LUMA = [0.299, 0.587, 0.114]  # ITU-R BT.601


def heat_limit(result: Result) -> float:
    """The value of the heat map that gets full colour."""
    explanation = result.explanation
    method = METHODS.get(explanation.provenance.method)
    quantile = method.map_quantile if method else 1
    peak = np.quantile(np.abs(np.asarray(result.heatmap)), quantile)
    has_finer_map = "cells" in result.samples  # the grid's errors are not that map's
    return colour_limit(explanation, [peak], None if has_finer_map else explanation.effects.stderr)


def faded(picture: Array) -> Array:
    """(H, W, 3) in light grey. It has only 43 steps, which halves a PNG's size and cannot be seen."""
    grey = picture @ _LUMA
    light = (90 + grey // 6 * 3.9).astype(np.uint8)
    return np.repeat(light[..., None], 3, axis=2)


def tinted(result: Result) -> Array:
    """(H, W, 3) the attributions' colours, shaded by the grey picture so that the subject stays visible."""
    shade = 0.25 + 0.75 * faded(np.asarray(result.picture))[..., :1] / 255
    tint = colour(result.heatmap, heat_limit(result))[..., :3]
    # Mostly their product, and a little of their mean, which keeps the subject visible under a dark colour.
    blend = 0.8 * tint * shade + 0.2 * (tint + shade) / 2
    return (255 * blend).astype(np.uint8)
