"""A torch image classifier, with the choice of engine that runs it."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from rle_cli.core import Advance, Array
from rle_cli.models.base import Model, ModelCard
from rle_cli.models.crop import Crop
from rle_cli.models.devices import choose_device
from rle_cli.settings import Settings


class ImageModel(Model):
    """`card.preprocessing` holds `mean`, `std` and, unless `crop` is given, a Crop's fields.

    The network is loaded only when it is needed, which a cached conversion makes never.
    """

    has_gradients = True

    def __init__(
        self,
        card: ModelCard,
        load_network: Callable[[], Any],
        settings: Settings,
        crop: Callable[[Image.Image], Array] | None = None,
        cacheable: bool = True,
    ) -> None:
        self.card, self._load_network, self._settings = card, load_network, settings
        self._crop = crop or Crop(**card.preprocessing["crop"])
        self._cacheable = cacheable
        self._engine: Any = None
        self.device, self.precision = choose_device(settings.device), settings.precision
        mean = np.resize(card.preprocessing["mean"], 3)
        if mean.any():
            self.mean_colour = tuple(round(255 * channel) for channel in mean)

    def prepare(self, content: Image.Image) -> Array:
        return self._crop(content)

    def predict(self, inputs: Any, advance: Advance) -> Array:
        if self._engine is None:
            self._engine = self._choose_engine(np.asarray(inputs[:1])[0])
            self.engine = self._engine.name
        return self._engine.predict(inputs, advance)

    def path(self, original: Array, spans: Any) -> tuple[Callable[[Any], Any], Any, Any]:
        import torch

        end = torch.tensor(original[None], dtype=torch.float32, device=self.device)
        zero_input = 255 * np.resize(self.card.preprocessing["mean"], 3)
        return self._network.to(self.device), end.new_tensor(zero_input).expand_as(end), end

    @functools.cached_property
    def _network(self) -> Any:
        from rle_cli.models.torch_engine import PixelNetwork

        steps = self.card.preprocessing
        network = self._load_network().requires_grad_(False)
        return PixelNetwork(network, steps["mean"], steps["std"], steps.get("bgr", False))

    def _choose_engine(self, picture: Array) -> Any:
        if (self._settings.engine, self.device) == ("auto", "cpu"):
            from rle_cli.models.openvino_engine import NotConvertible, computes_in, open_engine

            key = [self.card.name, self.card.revision, self.card.preprocessing]
            try:
                if computes_in(self.precision):
                    return open_engine(key if self._cacheable else None, lambda: self._network, picture, self.precision)
            except NotConvertible as reason:
                self.notices += (f"The model runs in torch, not OpenVINO: {reason}.",)
        from rle_cli.models.torch_engine import TorchEngine

        pixels = picture.shape[0] * picture.shape[1]
        return TorchEngine(self._network, self.device, self.precision, self._settings.batch_size, pixels)


def image_preprocessing(crop: Crop, mean: Any, std: Any, settings: Settings) -> dict[str, Any]:
    """The weights' own steps, with --image-size, --mean and --std applied."""
    fields = dict(vars(crop))
    if side := settings.image_size:
        scaled = side * crop.resize[0] // crop.size[0]
        fields |= {"size": (side, side), "resize": (scaled, scaled)}
    channels = 1 if crop.grey else 3
    return {
        "crop": {key: list(value) if isinstance(value, tuple) else value for key, value in fields.items()},
        "mean": np.resize(settings.mean or mean, channels).tolist(),
        "std": np.resize(settings.std or std, channels).tolist(),
    }
