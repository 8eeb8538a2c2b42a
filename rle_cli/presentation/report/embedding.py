"""Pictures as data URLs. The page lays a map or outlines over a photo itself, so each photo is stored once."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image
from skimage.segmentation import find_boundaries

from rle_cli.core import Array
from rle_cli.render.style import colour

_VEIL = (255, 255, 255) * 3, bytes((0, 150, 255))  # clear, paled and outlined: colours, and how opaque each is


def photo(pixels: Any, side: int) -> str:
    image = Image.fromarray(pixels)
    image.thumbnail((side, side))
    return _data_url(image, "JPEG", quality=78, optimize=True)


def tint(heatmap: Any, limit: float, side: int) -> str:
    image = Image.fromarray(np.asarray(heatmap, dtype=np.float32))
    image.thumbnail((side // 2, side // 2), Image.Resampling.BOX)
    return photo((255 * colour(np.asarray(image), limit)[..., :3]).astype(np.uint8), side)


def outlines(regions: Array, side: int) -> str:
    """Clear over the lettered regions, and pale over the rest."""
    small = Image.fromarray(regions.astype(np.uint8))
    small.thumbnail((side, side), Image.Resampling.NEAREST, reducing_gap=None)
    slots = np.asarray(small)
    image = Image.fromarray(np.where(find_boundaries(slots, mode="inner"), 2, slots == regions.max()).astype(np.uint8))
    image.putpalette(_VEIL[0])
    return _data_url(image, "PNG", transparency=_VEIL[1])


def _data_url(image: Image.Image, kind: str, **options: Any) -> str:
    image.save(buffer := io.BytesIO(), kind, **options)
    return f"data:image/{kind.lower()};base64,{base64.b64encode(buffer.getvalue()).decode()}"
