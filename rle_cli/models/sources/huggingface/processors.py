"""An image model whose pictures are prepared by a transformers processor."""

from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from rle_cli.core import Array
from rle_cli.modalities.image.crop import Crop, trim_sliver
from rle_cli.models.base import ModelCard
from rle_cli.models.image_model import ImageModel
from rle_cli.models.sources.huggingface.hub import Files
from rle_cli.settings import Settings


def with_processor(card: ModelCard, network: Any, files: Files, settings: Settings, cacheable: bool) -> ImageModel:
    processor = files.image_processor()
    crop: Any = _ProcessorCrop(processor)
    steps = crop.steps
    if settings.crop == "none":
        filtering = Image.Resampling(getattr(processor, "resample", Image.Resampling.BICUBIC)).name.lower()
        crop = Crop(steps["size"], steps["size"], interpolation=filtering, grey=len(steps["mean"]) == 1)
    model = ImageModel(
        replace(card, preprocessing=card.preprocessing | steps), lambda: network, settings, crop, cacheable
    )
    model.takes_options = frozenset()
    return model


class _ProcessorCrop:
    """Runs the model's own processor and undoes its normalisation, which leaves its picture.

    Processors describe their steps in many ways, so the normalisation is measured on flat colours.
    """

    def __init__(self, processor: Any) -> None:
        self._processor = processor
        flat = [self._process(Image.new("RGB", (256, 256), colour)) for colour in ("black", "white", "red")]
        black, white, red = (planes[len(planes) // 2, planes.shape[1] // 2] for planes in flat)
        self._std, self._mean = 1 / (white - black), -black / (white - black)
        self._bgr = bool((red * self._std + self._mean)[0] < 0.5)
        self.steps = {
            "processor": type(processor).__name__,
            "size": list(flat[0].shape[:2]),
            "mean": self._mean.round(6).tolist(),
            "std": self._std.round(6).tolist(),
            "bgr": self._bgr,
        }

    def __call__(self, image: Image.Image) -> Array:
        pixels = 255 * (self._process(trim_sliver(image)) * self._std + self._mean)
        pixels = np.broadcast_to(pixels[..., ::-1] if self._bgr else pixels, (*pixels.shape[:2], 3))
        return pixels.round().clip(0, 255).astype(np.uint8)

    def _process(self, image: Image.Image) -> Array:
        mean = getattr(self._processor, "image_mean", None)
        if mean is not None and np.size(mean) == 1 and not isinstance(mean, float):
            image = image.convert("L")
        planes = self._processor(images=image, return_tensors="pt")["pixel_values"][0]
        return planes.permute(1, 2, 0).double().numpy()
