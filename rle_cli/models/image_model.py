"""A torch image classifier, with the choice of engine that runs it."""

import functools
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from PIL import Image
from typing_extensions import override

from rle_cli.core import Advance, Array, GradientPath
from rle_cli.modalities.image.crop import Box, Crop
from rle_cli.models.base import ModelCard
from rle_cli.models.image_steps import image_preprocessing, plain_notices
from rle_cli.models.network_model import Engine, NetworkModel
from rle_cli.notices import Notice
from rle_cli.settings import LoadingOptions

# A conversion is checked on random colours in so many cells a side: from broad shapes, as in photos, to fine texture.
_CHECKED_CELLS = (2, 7, 24, 96)


class Cropping(Protocol):
    """What turns a decoded picture into the model's own, as a `Crop` does."""

    def __call__(self, image: Image.Image) -> Array:
        """(H, W, 3) bytes."""

    def seen(self, size: tuple[int, int]) -> Box:
        """Where that lies in a picture of this (width, height)."""


class ImageModel(NetworkModel):
    """`card.preprocessing` holds `mean` and `std`, and under `crop` a Crop's fields.

    Where the argument `crop` prepares the pictures instead, it holds their usual `size`.
    The network is loaded only when it is needed, which a cached conversion makes never.
    """

    has_gradients = True
    takes_options = frozenset({"image_size", "mean", "std", "output"})

    def __init__(
        self,
        card: ModelCard,
        load_network: Callable[[], Any],
        settings: LoadingOptions,
        crop: Cropping | None = None,
        cacheable: bool = True,
    ) -> None:
        super().__init__(card, settings)
        steps = card.preprocessing
        self._pixel_network = functools.cache(lambda: _pixel_network(load_network(), steps, settings.output))
        self._crop = crop or Crop(**steps["crop"])
        height, width = steps["size"] if crop else steps["crop"]["size"]
        self._usual_shape = (height, width, 3)
        self._cacheable = cacheable
        mean = np.resize(steps["mean"], 3)
        if mean.any():
            self.mean_colour = tuple(round(255 * channel) for channel in mean)

    @override
    def prepare(self, content: Image.Image) -> Array:
        return self._crop(content)

    @override
    def seen(self, size: tuple[int, int]) -> Box:
        return self._crop.seen(size)

    def predict(self, inputs: Any, advance: Advance) -> Array:
        """(m, outputs) for (m, H, W, 3) pictures."""
        return self.for_input(inputs, None)._engine().predict(inputs, advance)

    def output_notices(self) -> tuple[Notice, ...]:
        """Try a network of unknown make on a blank picture, which shows what it returns."""
        import torch

        blank = torch.zeros(1, *self._usual_shape, device=self.device)
        with torch.no_grad():
            _, notices = self._network.to(self.device).scores(blank)
        return notices

    def path(self, original: Array, places: Array) -> GradientPath:
        """From the picture that normalises to zero, to the (H, W, 3) original."""
        import torch

        from rle_cli.models.engines.torch_state import restoring

        network = self._network.to(self.device)

        def scores(pictures: Any) -> Any:
            with restoring(network):
                return network(pictures)

        end = torch.tensor(original[None], dtype=torch.float32, device=self.device)
        mean_colour = 255 * np.resize(self.card.preprocessing["mean"], 3)
        return scores, end.new_tensor(mean_colour).expand_as(end), end

    @property
    def _network(self) -> Any:
        return self._pixel_network()

    def _suits_conversion(self, inputs: Any) -> bool:
        """A conversion is for one shape, and a processor that keeps the aspect gives many."""
        return inputs.shape[1:] == self._usual_shape

    def _open_engine(self) -> tuple[Engine, tuple[Notice, ...]]:
        notices: tuple[Notice, ...] = ()
        if self._may_convert():
            from rle_cli.models.engines.conversion import NotConvertible

            try:
                return self._open_converted(), ()
            except NotConvertible as reason:
                notices = (Notice("engine", f"The model runs in torch, not OpenVINO: {reason}."),)
        from rle_cli.models.engines.torch_engine import TorchEngine

        return TorchEngine(self._network, self.device, self.precision, self._settings), notices

    def _open_converted(self) -> Engine:
        from rle_cli.models.engines.conversion import Sample, open_engine
        from rle_cli.models.engines.openvino_engine import OpenVinoPictures

        key = None
        if self._cacheable:
            card = self.card
            key = [card.name, card.revision, card.preprocessing, self._settings.output, self._usual_shape]
        start = functools.partial(OpenVinoPictures, precision=self.precision, threads=self._settings.threads)
        return open_engine(key, lambda: Sample(self._network, _check_batches(self._usual_shape)), start)


def undescribed_model(
    network: Any, name: str, revision: str, crop: Crop, settings: LoadingOptions, cacheable: bool = True
) -> ImageModel:
    """For a network that comes with no description of its input or its outputs."""
    card = ModelCard(name, revision, "image", preprocessing=image_preprocessing(crop, [0.0], [1.0], settings))
    model = ImageModel(card, lambda: network, settings, cacheable=cacheable)
    model.notices += plain_notices(settings) + model.output_notices()
    return model


def _pixel_network(network: Any, steps: dict[str, Any], output: str | None) -> Any:
    from rle_cli.models.engines.torch_engine import PixelNetwork

    return PixelNetwork(network.requires_grad_(False), steps["mean"], steps["std"], steps.get("bgr", False), output)


def _check_batches(shape: tuple[int, int, int]) -> list[Array]:
    """(1, H, W, 3) pictures that are the same in every run."""
    height, width, _ = shape
    rng = np.random.default_rng(0)
    batches = []
    for cells in _CHECKED_CELLS:
        colours = Image.fromarray(rng.integers(256, size=(cells, cells, 3), dtype=np.uint8))
        batches.append(np.array(colours.resize((width, height), Image.Resampling.BICUBIC))[None])
    return batches
