"""A torch image classifier, with the choice of engine that runs it."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from rle_cli.core import Array, GradientPath
from rle_cli.modalities.image.crop import Crop
from rle_cli.models.base import ModelCard
from rle_cli.models.network_model import NetworkModel
from rle_cli.notices import Notice
from rle_cli.settings import Settings


class ImageModel(NetworkModel):
    """`card.preprocessing` holds `mean`, `std` and, unless `crop` is given, a Crop's fields.

    The network is loaded only when it is needed, which a cached conversion makes never.
    """

    has_gradients = True
    takes_options = frozenset({"image_size", "mean", "std", "output"})

    def __init__(
        self,
        card: ModelCard,
        load_network: Callable[[], Any],
        settings: Settings,
        crop: Callable[[Image.Image], Array] | None = None,
        cacheable: bool = True,
    ) -> None:
        super().__init__(card, settings)
        self._load_network = functools.cache(load_network)
        self._crop = crop or Crop(**card.preprocessing["crop"])
        self._cacheable = cacheable
        mean = np.resize(card.preprocessing["mean"], 3)
        if mean.any():
            self.mean_colour = tuple(round(255 * channel) for channel in mean)

    def prepare(self, content: Image.Image) -> Array:
        return self._crop(content)

    def output_notices(self) -> tuple[Notice, ...]:
        """Try a network of unknown make on a blank picture, which shows what it returns."""
        import torch

        blank = torch.zeros(1, *self.card.preprocessing["crop"]["size"], 3, device=self.device)
        with torch.no_grad():
            return self._network.to(self.device).scores(blank)[1]

    def path(self, original: Array, places: Array) -> GradientPath:
        import torch

        end = torch.tensor(original[None], dtype=torch.float32, device=self.device)
        zero_input = 255 * np.resize(self.card.preprocessing["mean"], 3)
        return self._network.to(self.device), end.new_tensor(zero_input).expand_as(end), end

    @functools.cached_property
    def _network(self) -> Any:
        from rle_cli.models.engines.torch_engine import PixelNetwork

        steps = self.card.preprocessing
        network = self._load_network().requires_grad_(False)
        return PixelNetwork(network, steps["mean"], steps["std"], steps.get("bgr", False), self._settings.output)

    def _open_engine(self, inputs: Any) -> Any:
        picture = np.asarray(inputs[:1])[0]
        if self._may_convert():
            from rle_cli.models.engines.conversion import NotConvertible, Sample, open_engine
            from rle_cli.models.engines.openvino_engine import OpenVinoPictures

            key = [self.card.name, self.card.revision, self.card.preprocessing, self._settings.output, picture.shape]
            shifted = np.roll(picture, (len(picture) // 3, len(picture) // 2), axis=(0, 1))
            checks = list(np.stack([picture, shifted, picture[::-1, ::-1], 255 - picture])[:, None])
            start = functools.partial(OpenVinoPictures, precision=self.precision, threads=self._settings.threads)
            try:
                return open_engine(key if self._cacheable else None, lambda: Sample(self._network, checks), start)
            except NotConvertible as reason:
                self.notices += (Notice("engine", f"The model runs in torch, not OpenVINO: {reason}."),)
        from rle_cli.models.engines.torch_engine import TorchEngine

        return TorchEngine(self._network, self.device, self.precision, self._settings, picture.shape)


def image_preprocessing(crop: Crop, mean: Any, std: Any, settings: Settings) -> dict[str, Any]:
    """The weights' own steps, with --image-size, --crop, --mean and --std applied."""
    fields = dict(vars(crop))
    if side := settings.image_size:
        scaled = side * crop.resize[0] // crop.size[0]
        fields |= {"size": (side, side), "resize": (scaled, scaled)}
    if settings.crop == "none":
        fields |= {"resize": fields["size"], "mode": "squash"}
    channels = 1 if crop.grey else 3
    return {
        "crop": {key: list(value) if isinstance(value, tuple) else value for key, value in fields.items()},
        "mean": np.resize(settings.mean or mean, channels).tolist(),
        "std": np.resize(settings.std or std, channels).tolist(),
    }


def plain_notices(settings: Settings) -> tuple[Notice, ...]:
    """For a network that comes with no description of its input."""
    message = "The model was given pixels from 0 to 1. If it expects them normalised, set --mean and --std."
    return () if settings.mean or settings.std else (Notice("preprocessing", message),)


def checkpoint_notices(card: ModelCard, settings: Settings) -> tuple[Notice, ...]:
    """A checkpoint does not say how its pictures were prepared."""
    steps, assumed = card.preprocessing, []
    if steps["crop"]["mode"] != "squash" or steps["crop"]["resize"] != steps["crop"]["size"]:
        assumed.append("centre crop (--crop none turns it off)")
    if not (settings.mean or settings.std):
        assumed.append("normalisation (--mean and --std set another)")
    message = f"The checkpoint was given its architecture's usual {' and '.join(assumed)}."
    return (Notice("preprocessing", message),) if assumed else ()
