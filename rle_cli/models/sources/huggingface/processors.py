"""An image model whose pictures are prepared by a transformers processor."""

import functools
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from rle_cli.core import Array
from rle_cli.errors import InputError, UsageError
from rle_cli.modalities.image.crop import LONGEST_ASPECT, Box, Crop, sliver_box, trim_sliver
from rle_cli.models.base import ModelCard
from rle_cli.models.image_model import ImageModel
from rle_cli.models.sources.huggingface.hub import Files
from rle_cli.settings import LoadingOptions

_MEASURED_SIZE = (256, 256)
_RAMP_PIXELS = 1024**2  # a larger file's crop is measured on a smaller picture of its shape


def with_processor(
    card: ModelCard, network: Any, files: Files, settings: LoadingOptions, cacheable: bool
) -> ImageModel:
    """The network behind the processor that `files` holds."""
    processor = files.image_processor()
    grey = getattr(getattr(network, "config", None), "num_channels", 3) == 1
    crop: Any = _ProcessorCrop(processor, grey)
    steps = crop.steps
    if settings.crop == "none":
        interpolation = Image.Resampling(getattr(processor, "resample", Image.Resampling.BICUBIC)).name.lower()
        crop = Crop(steps["size"], steps["size"], interpolation=interpolation, grey=len(steps["mean"]) == 1)
    card = replace(card, preprocessing=card.preprocessing | steps)
    model = ImageModel(card, lambda: network, settings, crop, cacheable)
    model.takes_options = frozenset()
    return model


class _ProcessorCrop:
    """Runs the model's own processor and undoes its normalisation, which leaves its picture.

    Processors describe their steps in many ways, so the normalisation is measured on flat colours, and the crop on
    ramps of grey.
    """

    def __init__(self, processor: Any, grey: bool) -> None:
        self._processor = processor
        self._grey = grey
        self._scales_by_short_side = bool((getattr(processor, "size", None) or {}).get("shortest_edge"))
        self._seen_by_size = functools.lru_cache(maxsize=256)(self._measure_seen)
        black = self._flat_colour("black")
        white = self._flat_colour("white")
        # From (0 - mean) / std = black and (1 - mean) / std = white.
        self._std = 1 / (white - black)
        self._mean = -black / (white - black)
        red = self._flat_colour("red") * self._std + self._mean
        self._bgr = bool(red[0] < 0.5)
        self.steps = {
            "processor": type(processor).__name__,
            "size": list(self._process(Image.new("RGB", _MEASURED_SIZE)).shape[:2]),
            "mean": self._mean.round(6).tolist(),
            "std": self._std.round(6).tolist(),
            "bgr": self._bgr,
        }

    def __call__(self, image: Image.Image) -> Array:
        """(H, W, 3) bytes."""
        kept = trim_sliver(image) if self._scales_by_short_side else image
        pixels = 255 * (self._process(kept) * self._std + self._mean)
        height, width, _ = pixels.shape
        if kept is not image and max(height, width) > 2 * max(self.steps["size"]):  # no crop, so the ends would count
            raise InputError(f"is over {LONGEST_ASPECT} times as long as it is broad, and the model does not crop")
        if self._bgr:
            pixels = pixels[..., ::-1]
        return np.broadcast_to(pixels, (height, width, 3)).round().clip(0, 255).astype(np.uint8)

    def seen(self, size: tuple[int, int]) -> Box:
        """Where the processor's picture lies in a picture of this (width, height)."""
        return self._seen_by_size(size)

    def _measure_seen(self, size: tuple[int, int]) -> Box:
        left, top, right, bottom = sliver_box(size) if self._scales_by_short_side else (0, 0, *size)
        width = right - left
        height = bottom - top
        scale = min(1, (_RAMP_PIXELS / (width * height)) ** 0.5)
        shape = (max(1, round(scale * height)), max(1, round(scale * width)))
        x0, x1 = left + width * self._ends_along(1, shape)
        y0, y1 = top + height * self._ends_along(0, shape)
        return x0, y0, x1, y1

    def _ends_along(self, axis: int, shape: tuple[int, int]) -> Array:
        """(2,) where the processor's picture starts and ends along an axis, as shares of that side of the file.

        In a ramp from black to white, a pixel's grey tells where it came from. Padding is the same for the ramp and
        for its negative, whose greys else add up to 1.
        """
        shares = (np.arange(shape[axis]) + 0.5) / shape[axis]
        ramp = np.broadcast_to(np.expand_dims((255 * shares).round().astype(np.uint8), 1 - axis), shape)
        rising = self._middle_line(ramp, axis)
        falling = self._middle_line(255 - ramp, axis)
        inside = np.flatnonzero((np.abs(rising + falling - 1) < 1.5 / 255) & (rising != falling))
        if len(inside) < 2:  # a side of a single pixel
            return np.array([0.0, 1.0])
        came_from = (1 + rising - falling) / 2
        ends = np.polyval(np.polyfit(inside + 0.5, came_from[inside], 1), [0, len(rising)])
        half_a_pixel = (ends[1] - ends[0]) / len(rising) / 2
        return np.where(np.abs(ends - [0, 1]) < max(half_a_pixel, 1 / 255), [0, 1], ends)

    def _middle_line(self, grey: Array, axis: int) -> Array:
        """(length,) from 0 to 1: what the processor makes of (h, w) bytes, along an axis through its centre."""
        planes = self._process(Image.fromarray(grey).convert("RGB")) * self._std + self._mean
        return planes[..., 0].take(planes.shape[1 - axis] // 2, axis=1 - axis)

    def _flat_colour(self, colour: str) -> Array:
        """(channels,) what the processor makes of a colour, away from any border that it adds."""
        planes = self._process(Image.new("RGB", _MEASURED_SIZE, colour))
        return planes[planes.shape[0] // 2, planes.shape[1] // 2]

    def _process(self, image: Image.Image) -> Array:
        """(H, W, channels) as the network gets it."""
        if self._grey:
            image = image.convert("L")
        batch = self._processor(images=image, return_tensors="pt").get("pixel_values")
        if batch is None or batch.dim() != 4:
            raise UsageError(
                f"the model's {type(self._processor).__name__} makes patches or tokens, not a picture; wrap the model "
                "in a function"
            )
        return batch[0].permute(1, 2, 0).double().numpy()
