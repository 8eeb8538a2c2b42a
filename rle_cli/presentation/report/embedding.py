"""Pictures as data URLs. The page lays a map or outlines over a photo itself, so each photo is stored once."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image

from rle_cli.core import Array

# RGB for a share of −1, 0 and +1. A map is multiplied with its photo, so its neutral colour is white in either theme.
MAP_INKS = {"against": (33, 102, 172), "neutral": (255, 255, 255), "toward": (178, 24, 43)}
MAP_STEPS = 50  # of colour on each side of zero


def photo(pixels: Array, side: int) -> str:
    """(H, W, 3) uint8 as a JPEG of at most `side` pixels on its longer side."""
    image = Image.fromarray(pixels)
    image.thumbnail((side, side))
    return _data_url(image, "JPEG", quality=78, optimize=True)


def tint(heatmap: Array, limit: float, side: int) -> str:
    """The colours of an (H, W) map. It is smooth, so a third of the photo's resolution is enough.

    Each step has a colour of its own, from which the page reads the value under the pointer.
    """
    image = Image.fromarray(np.asarray(heatmap, dtype=np.float32))
    image.thumbnail((side // 3, side // 3), Image.Resampling.BOX)
    steps = np.rint(MAP_STEPS * (1 + np.clip(np.asarray(image) / limit, -1, 1)))
    coloured = Image.fromarray(steps.astype(np.uint8))
    shares = np.linspace(-1, 1, 2 * MAP_STEPS + 1)
    channels = [np.interp(shares, [-1, 0, 1], inks) for inks in zip(*MAP_INKS.values(), strict=True)]
    coloured.putpalette(np.rint(channels).T.astype(np.uint8).tobytes())
    return _data_url(coloured, "PNG")


def cover(is_covered: Array, fill: tuple[int, int, int], side: int) -> str:
    """That colour over the (H, W) pixels that are covered, and clear elsewhere."""
    image = Image.fromarray(is_covered.astype(np.uint8))
    image.thumbnail((side, side), Image.Resampling.NEAREST, reducing_gap=None)
    image.putpalette([*fill, *fill])
    return _data_url(image, "PNG", transparency=0)


def png(data: bytes) -> str:
    """A finished PNG file."""
    return _encoded(data, "png")


def _data_url(image: Image.Image, kind: str, **options: Any) -> str:
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return _encoded(buffer.getvalue(), kind.lower())


def _encoded(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
