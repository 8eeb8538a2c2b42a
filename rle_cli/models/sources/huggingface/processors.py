"""An image model whose pictures are prepared by a transformers processor."""

from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from rle_cli.core import Array
from rle_cli.errors import InputError, UsageError
from rle_cli.modalities.image.crop import LONGEST_ASPECT, Crop, trim_sliver
from rle_cli.models.base import ModelCard
from rle_cli.models.image_model import ImageModel
from rle_cli.models.sources.huggingface.hub import Files
from rle_cli.settings import LoadingOptions

_MEASURED_SIZE = (256, 256)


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

    Processors describe their steps in many ways, so the normalisation is measured on flat colours.
    """

    def __init__(self, processor: Any, grey: bool) -> None:
        self._processor = processor
        self._grey = grey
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
        scales_by_short_side = (getattr(self._processor, "size", None) or {}).get("shortest_edge")
        kept = trim_sliver(image) if scales_by_short_side else image
        pixels = 255 * (self._process(kept) * self._std + self._mean)
        height, width, _ = pixels.shape
        if kept is not image and max(height, width) > 2 * max(self.steps["size"]):  # no crop, so the ends would count
            raise InputError(f"is over {LONGEST_ASPECT} times as long as it is broad, and the model does not crop")
        if self._bgr:
            pixels = pixels[..., ::-1]
        return np.broadcast_to(pixels, (height, width, 3)).round().clip(0, 255).astype(np.uint8)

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
