"""A torch image classifier, with the choice of engine that runs it."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from rle_cli.core import Advance, Array, GradientPath
from rle_cli.modalities.image.crop import Crop
from rle_cli.models.base import Model, ModelCard
from rle_cli.models.engines.devices import choose_device
from rle_cli.notices import Notice
from rle_cli.settings import Settings


class ImageModel(Model):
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

    def output_notices(self) -> tuple[Notice, ...]:
        """Try a network of unknown make on a blank picture, which shows what it returns."""
        import torch

        blank = torch.zeros(1, *self.card.preprocessing["crop"]["size"], 3)
        with torch.no_grad():
            return self._network.scores(blank)[1]

    def for_gradients(self) -> "ImageModel":
        return self._in_torch

    @functools.cached_property
    def _in_torch(self) -> "ImageModel":
        twin = copy.copy(self)
        twin._settings, twin._engine, twin.precision = self._settings.replace(engine="torch"), None, "float32"
        twin._network, twin.notices = self._network, tuple(note for note in self.notices if note.code != "engine")
        return twin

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

    def _choose_engine(self, picture: Array) -> Any:
        if (self._settings.engine, self.device) == ("auto", "cpu"):
            from rle_cli.models.engines.openvino_engine import NotConvertible, computes_in, open_engine

            key = [self.card.name, self.card.revision, self.card.preprocessing, self._settings.output]
            try:
                if computes_in(self.precision):
                    return open_engine(key if self._cacheable else None, lambda: self._network, picture, self.precision)
            except NotConvertible as reason:
                self.notices += (Notice("engine", f"The model runs in torch, not OpenVINO: {reason}."),)
        from rle_cli.models.engines.torch_engine import TorchEngine

        pixels = picture.shape[0] * picture.shape[1]
        return TorchEngine(self._network, self.device, self.precision, self._settings.batch_size, pixels)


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
