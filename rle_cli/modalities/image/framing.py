"""How the model's picture lies in the file: what its crop cuts away, and what its resizing squashes."""

import math

import numpy as np
from PIL import Image

from rle_cli.core import Array
from rle_cli.core.sections import PictureSection
from rle_cli.modalities.image.crop import MOST_SQUASHED
from rle_cli.notices import Notice

# The usual centre crop keeps 51 to 68% of a 4:3 or 3:2 photo, which is no news. Of a 16:9 one it keeps 43 to 51%.
_LEAST_KEPT = 0.5
_OVERVIEW_PIXELS = 90_000  # 350×260, a little less than the overlay shows
_OVERVIEW_STEP = 5  # between its levels, which makes its PNG a third smaller and cannot be seen
_OVERVIEW_SIDE = 1024


def kept_share(frame: PictureSection) -> float:
    """The share of the file's pixels that the model sees."""
    left, top, right, bottom = frame.seen
    width = min(right, frame.width) - max(left, 0)
    height = min(bottom, frame.height) - max(top, 0)
    return width * height / (frame.width * frame.height)


def cuts_much_away(frame: PictureSection) -> bool:
    """Whether the crop drops more than it does of an ordinary photo."""
    return kept_share(frame) < _LEAST_KEPT


def kept_text(frame: PictureSection) -> str:
    """Such as "30% of the picture"."""
    share = kept_share(frame)
    return f"{share:.0%} of the picture" if share >= 0.01 else "under 1% of the picture"


def framing_notices(frame: PictureSection, shape: tuple[int, ...], assumes_size: bool) -> list[Notice]:
    """What the user should be told of a file that the model sees as a picture of shape (H, W, 3)."""
    left, top, right, bottom = frame.seen
    height, width = shape[:2]
    notices = []
    if cuts_much_away(frame):
        message = f"The model's crop keeps only {kept_text(frame)}. --crop none gives it the whole picture, resized."
        notices.append(Notice("crop", message))
    stretch = (right - left) / (bottom - top) / (width / height)
    if max(stretch, 1 / stretch) > MOST_SQUASHED:
        message = (
            f"The picture is {frame.width} wide and {frame.height} high, and the model got it squashed to {width} by "
            f"{height}. If the model takes other sizes, give --image-size native or HxW."
        )
        notices.append(Notice("crop", message))
    if assumes_size and (frame.width > width or frame.height > height):
        message = (
            "The function got the picture scaled down, so the prediction is for that copy. --image-size native gives "
            "it the file's own pixels; any other --image-size confirms a size."
        )
        notices.append(Notice("preprocessing", message))
    return notices


def overview(image: Image.Image, frame: PictureSection) -> Array | None:
    """(h, w, 3) the whole file, scaled down, if the model's picture lacks some of it."""
    if math.isclose(kept_share(frame), 1):
        return None
    scale = min(1, math.sqrt(_OVERVIEW_PIXELS / (image.width * image.height)), _OVERVIEW_SIDE / max(image.size))
    size = (max(1, round(scale * image.width)), max(1, round(scale * image.height)))
    small = np.asarray(image.resize(size, Image.Resampling.BILINEAR, reducing_gap=2))
    return small // _OVERVIEW_STEP * _OVERVIEW_STEP
