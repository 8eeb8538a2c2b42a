"""Pictures as data URLs. The page lays a map or outlines over a photo itself, so each photo is stored once."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image
from skimage.segmentation import find_boundaries

from rle_cli.core import Array
from rle_cli.presentation.figures.style import colour

# The outlines are white throughout, in three strengths.
_CLEAR = 0
_PALED = 1
_OUTLINED = 2
_OPACITIES = bytes((0, 150, 255))
_WHITE = (255, 255, 255)


def photo(pixels: Array, side: int) -> str:
    """(H, W, 3) uint8 as a JPEG of at most `side` pixels on its longer side."""
    image = Image.fromarray(pixels)
    image.thumbnail((side, side))
    return _data_url(image, "JPEG", quality=78, optimize=True)


def tint(heatmap: Array, limit: float, side: int) -> str:
    """The colours of an (H, W) map. It is smooth, so half the photo's resolution is enough."""
    image = Image.fromarray(np.asarray(heatmap, dtype=np.float32))
    image.thumbnail((side // 2, side // 2), Image.Resampling.BOX)
    colours = colour(np.asarray(image), limit)[..., :3]
    return photo((255 * colours).astype(np.uint8), side)


def outlines(region_map: Array, side: int) -> str:
    """From (H, W) indices: clear over the lettered regions, pale over the rest, and white at their edges."""
    small = Image.fromarray(region_map.astype(np.uint8))
    small.thumbnail((side, side), Image.Resampling.NEAREST, reducing_gap=None)
    regions = np.asarray(small)
    veil = np.where(regions == region_map.max(), _PALED, _CLEAR)
    veil[find_boundaries(regions, mode="inner")] = _OUTLINED
    image = Image.fromarray(veil.astype(np.uint8))
    image.putpalette(_WHITE * len(_OPACITIES))
    return _data_url(image, "PNG", transparency=_OPACITIES)


def png(data: bytes) -> str:
    """A finished PNG file."""
    return _encoded(data, "png")


def _data_url(image: Image.Image, kind: str, **options: Any) -> str:
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return _encoded(buffer.getvalue(), kind.lower())


def _encoded(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
