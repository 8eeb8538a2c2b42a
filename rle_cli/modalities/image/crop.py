"""Resizing and cropping as timm and torchvision do it, without importing them."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from rle_cli.core import Array

_LONGEST_ASPECT = 50


@dataclass(frozen=True)
class Crop:
    size: tuple[int, int]  # height, width
    resize: tuple[int, int]  # what the picture is scaled to before the centre is taken
    mode: str = "squash"  # or "center" (keep the aspect and cover), "border" (keep it and pad)
    interpolation: str = "bicubic"
    border: tuple[int, ...] = (0, 0, 0)
    grey: bool = False

    def __call__(self, image: Image.Image) -> Array:
        if self.grey:
            image = image.convert("L")
        if self.mode == "center":
            image = trim_sliver(image)
        image = image.resize(self._scaled(*image.size), Image.Resampling[self.interpolation.upper()])
        height, width = self.size
        canvas = Image.new("RGB", (width, height), tuple(self.border))
        canvas.paste(image, (_offset(width, image.width), _offset(height, image.height)))
        return np.array(canvas)

    def _scaled(self, width: int, height: int) -> tuple[int, int]:
        goal_height, goal_width = self.resize
        if self.mode == "squash":
            return goal_width, goal_height
        if self.mode == "center" and goal_height == goal_width:
            short = min(width, height)
            return int(goal_width * width / short), int(goal_height * height / short)
        ratio = (max if self.mode == "border" else min)(height / goal_height, width / goal_width)
        return max(1, round(width / ratio)), max(1, round(height / ratio))


def trim_sliver(image: Image.Image) -> Image.Image:
    """Scaling a 1×30,000 strip to cover the crop would take gigabytes for pixels that are cut off."""
    longest = min(image.size) * _LONGEST_ASPECT
    if max(image.size) <= longest:
        return image
    left, top = (max(0, (side - longest) // 2) for side in image.size)
    return image.crop((left, top, image.width - left, image.height - top))


def _offset(outer: int, inner: int) -> int:
    return (outer - inner) // 2 if inner < outer else -round((inner - outer) / 2)
