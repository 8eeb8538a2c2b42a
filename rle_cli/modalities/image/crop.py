"""Resizing and cropping as timm and torchvision do it, without importing them."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from rle_cli import limits
from rle_cli.core import Array
from rle_cli.errors import InputError

DEFAULT_SHAPE = (224, 224)  # for a model that states none
LONGEST_ASPECT = 200  # scaled to cover 256 pixels, such a strip has 13 megapixels
MOST_SQUASHED = 1.8  # the ratio of sides up to which a picture is an ordinary photo: 16:9 is, and a panorama is not

_BY_PICTURE = ("native", "squash-unless-long")

Box = tuple[float, float, float, float]  # x0, y0, x1, y1


@dataclass(frozen=True)
class Crop:
    """Scales a picture, and takes its centre."""

    size: tuple[int, int]  # height, width
    resize: tuple[int, int]  # what the picture is scaled to before the centre is taken
    # Or "center" (keep the aspect and cover) or "border" (keep it and pad). With two more, the size goes by the
    # picture: "native" keeps its own, and "squash-unless-long" keeps a panorama's aspect.
    mode: str = "squash"
    interpolation: str = "bicubic"
    border: tuple[int, ...] = (0, 0, 0)
    grey: bool = False

    def __call__(self, image: Image.Image) -> Array:
        """(height, width, 3) bytes."""
        if self.mode in _BY_PICTURE:
            return self._for_picture(*image.size)(image)
        if self.grey:
            image = image.convert("L")
        if self.mode == "center":
            image = trim_sliver(image)
        image = image.resize(self._scaled(*image.size), Image.Resampling[self.interpolation.upper()])
        height, width = self.size
        canvas = Image.new("RGB", (width, height), tuple(self.border))
        canvas.paste(image, (_offset(width, image.width), _offset(height, image.height)))
        return np.array(canvas)

    def seen(self, size: tuple[int, int]) -> Box:
        """Where the model's picture lies in a picture of this (width, height). Padding lies outside it."""
        if self.mode in _BY_PICTURE:
            return 0, 0, *size
        left, top, right, bottom = sliver_box(size) if self.mode == "center" else (0, 0, *size)
        scaled_width, scaled_height = self._scaled(right - left, bottom - top)
        height, width = self.size
        x0, x1 = _seen_along(left, right, scaled_width, width)
        y0, y1 = _seen_along(top, bottom, scaled_height, height)
        return x0, y0, x1, y1

    def with_size(self, size: tuple[int, int]) -> "Crop":
        """The crop that keeps the same share of a picture at another (height, width)."""
        height = size[0] * self.resize[0] // self.size[0]
        width = size[1] * self.resize[1] // self.size[1]
        return replace(self, size=size, resize=(height, width))

    def _for_picture(self, width: int, height: int) -> "Crop":
        """The plain resizing that a picture of this size gets."""
        size = self.size
        if self.mode == "native":
            if width * height > limits.NATIVE_PIXELS:
                raise InputError(
                    f"is {width}×{height}, over the limit of {limits.NATIVE_PIXELS:,} pixels for --image-size native; "
                    "give a size, such as 1024x1536"
                )
            size = (height, width)
        elif max(width, height) > MOST_SQUASHED * min(width, height):
            scale = min(min(self.size) / min(width, height), limits.IMAGE_SIZE / max(width, height))
            size = (max(round(scale * height), limits.GRID), max(round(scale * width), limits.GRID))
        return replace(self, size=size, resize=size, mode="squash")

    def _scaled(self, width: int, height: int) -> tuple[int, int]:
        """(width, height) before the centre is taken. torchvision truncates for a square, and timm rounds otherwise."""
        goal_height, goal_width = self.resize
        if self.mode == "squash":
            return goal_width, goal_height
        if self.mode == "center" and goal_height == goal_width:
            short = min(width, height)
            return int(goal_width * width / short), int(goal_height * height / short)
        ratios = (height / goal_height, width / goal_width)
        ratio = max(ratios) if self.mode == "border" else min(ratios)
        return max(1, round(width / ratio)), max(1, round(height / ratio))


def trim_sliver(image: Image.Image) -> Image.Image:
    """Scaling a 1×30,000 strip to cover the crop would take gigabytes for pixels that are cut off."""
    box = sliver_box(image.size)
    return image if box == (0, 0, *image.size) else image.crop(box)


def sliver_box(size: tuple[int, int]) -> tuple[int, int, int, int]:
    """x0, y0, x1, y1 of what `trim_sliver` keeps of a (width, height)."""
    width, height = size
    longest = min(size) * LONGEST_ASPECT
    left = max(0, (width - longest) // 2)
    top = max(0, (height - longest) // 2)
    return left, top, width - left, height - top


def _seen_along(start: int, stop: int, scaled: int, canvas: int) -> tuple[float, float]:
    """The canvas's two ends in the file, where the file's pixels from `start` to `stop` become `scaled` pixels."""
    first = -_offset(canvas, scaled)
    return start + first * (stop - start) / scaled, start + (first + canvas) * (stop - start) / scaled


def _offset(outer: int, inner: int) -> int:
    """Where the scaled picture starts on the canvas. torchvision rounds a padding down, and a crop to even."""
    if inner < outer:
        return (outer - inner) // 2
    return -round((inner - outer) / 2)
