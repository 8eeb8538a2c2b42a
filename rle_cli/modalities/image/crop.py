"""Resizing and cropping as timm and torchvision do it, without importing them."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from rle_cli.core import Array

DEFAULT_SHAPE = (224, 224)  # for a model that states none
LONGEST_ASPECT = 200  # scaled to cover 256 pixels, such a strip has 13 megapixels


@dataclass(frozen=True)
class Crop:
    """Scales a picture, and takes its centre."""

    size: tuple[int, int]  # height, width
    resize: tuple[int, int]  # what the picture is scaled to before the centre is taken
    mode: str = "squash"  # or "center" (keep the aspect and cover), "border" (keep it and pad)
    interpolation: str = "bicubic"
    border: tuple[int, ...] = (0, 0, 0)
    grey: bool = False

    def __call__(self, image: Image.Image) -> Array:
        """(height, width, 3) bytes."""
        if self.grey:
            image = image.convert("L")
        if self.mode == "center":
            image = trim_sliver(image)
        image = image.resize(self._scaled(*image.size), Image.Resampling[self.interpolation.upper()])
        height, width = self.size
        canvas = Image.new("RGB", (width, height), tuple(self.border))
        canvas.paste(image, (_offset(width, image.width), _offset(height, image.height)))
        return np.array(canvas)

    def with_size(self, size: tuple[int, int]) -> "Crop":
        """The crop that keeps the same share of a picture at another (height, width)."""
        height = size[0] * self.resize[0] // self.size[0]
        width = size[1] * self.resize[1] // self.size[1]
        return replace(self, size=size, resize=(height, width))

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
    longest = min(image.size) * LONGEST_ASPECT
    if max(image.size) <= longest:
        return image
    left = max(0, (image.width - longest) // 2)
    top = max(0, (image.height - longest) // 2)
    return image.crop((left, top, image.width - left, image.height - top))


def _offset(outer: int, inner: int) -> int:
    """Where the scaled picture starts on the canvas. torchvision rounds a padding down, and a crop to even."""
    if inner < outer:
        return (outer - inner) // 2
    return -round((inner - outer) / 2)
