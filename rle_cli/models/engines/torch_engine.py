"""Running an image network in torch, on any device."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from rle_cli.core import Advance, Array
from rle_cli.modalities.image.mosaic import Mosaic
from rle_cli.models.engines.batching import Batcher
from rle_cli.models.engines.devices import computing_in, device_kind, is_card, wait_for
from rle_cli.models.engines.network_outputs import choose_output
from rle_cli.models.engines.shared_batches import SharedBatches
from rle_cli.models.engines.torch_state import restoring
from rle_cli.models.engines.uploads import picture_builder
from rle_cli.notices import Notice
from rle_cli.settings import EngineOptions

# Pictures of 224×224 in a batch. On a CPU, small batches stay in the cache and run faster.
_BATCH_SIZES = {"cpu": 4, "mps": 32, "cuda": 128}
_LARGEST_BATCH = 1024
JOBS_FOR_A_CARD = 8  # so that a batch can be filled while other inputs are being fitted


class PixelNetwork(torch.nn.Module):
    """A network with its normalisation inside: it takes (m, H, W, 3) pixels from 0 to 255."""

    def __init__(
        self, network: Any, mean: Sequence[float], std: Sequence[float], bgr: bool, output: str | None
    ) -> None:
        super().__init__()
        self.network = network
        self.bgr = bgr
        self.output = output
        weights = (tensor for tensor in network.state_dict().values() if tensor.is_floating_point())
        self.dtype = next((tensor.dtype for tensor in weights), torch.float32)
        self.register_buffer("mean", 255 * torch.tensor(list(mean), dtype=torch.float32).view(1, -1, 1, 1))
        self.register_buffer("std", 255 * torch.tensor(list(std), dtype=torch.float32).view(1, -1, 1, 1))

    def forward(self, pixels: Any) -> Any:
        """(m, H, W, 3) -> (m, classes)."""
        scores, _ = self.scores(pixels)
        return scores

    def scores(self, pixels: Any) -> tuple[Any, tuple[Notice, ...]]:
        """As `forward`, with a notice if the scores had to be chosen among several outputs."""
        channels = self.mean.shape[1]
        planes = pixels.permute(0, 3, 1, 2)[:, :channels].float()
        if self.bgr:
            planes = planes.flip(1)
        planes = (planes - self.mean) / self.std
        # Contiguous, as from a data loader: a network that calls `view` fails on any other strides.
        outputs = named_tensors(self.network(planes.to(self.dtype).contiguous()))
        name, notices = choose_output({name: tensor.shape[1:] for name, tensor in outputs.items()}, self.output)
        return outputs[name].reshape(pixels.shape[0], -1).float(), notices


def named_tensors(returned: Any) -> dict[str, Any]:
    """What a network returned, by key, field or position."""
    if hasattr(returned, "_asdict"):
        returned = returned._asdict()
    elif not isinstance(returned, Mapping | tuple | list):
        returned = [getattr(returned, "logits", returned)]
    entries = returned.items() if isinstance(returned, Mapping) else enumerate(returned)
    return {str(name): value for name, value in entries if torch.is_tensor(value)}


class TorchEngine:
    """Runs pictures of any size, in batches whose length goes by that size. No batch mixes two sizes."""

    name = "torch"

    def __init__(self, network: Any, device: str, precision: str, settings: EngineOptions) -> None:
        self._network = network.to(device)
        self._device = device
        self._precision = precision
        self._settings = settings
        self._batchers: dict[tuple[int, ...], Batcher] = {}
        self._shared_batches: dict[tuple[int, ...], SharedBatches] = {}
        self._is_card = is_card(device)
        self.jobs_at_once = JOBS_FOR_A_CARD if self._is_card else 1

    def predict(self, pictures: Mosaic | Array, advance: Advance) -> Array:
        """(m, H, W, 3) -> (m, classes)."""
        # One copy at the end, so that a card never waits for the host between batches.
        return self.on_device(pictures, advance).cpu().numpy()

    @torch.inference_mode()
    def on_device(self, pictures: Mosaic | Array, advance: Advance) -> Any:
        """As `predict`, but the scores stay in a tensor on the device."""
        build = picture_builder(pictures, self._device)
        shape = pictures.shape[1:]
        size = self._batch_size(shape)
        # A lone picture is a prediction or a check, for which nothing should wait.
        if self._is_card and len(pictures) > 1:
            batches = SharedBatches(self._forward, size, self._precision, lambda: wait_for(self._device))
            return self._shared_batches.setdefault(shape, batches).run(len(pictures), build, advance)

        def forward(rows: range) -> Any:
            return self._forward(build(slice(rows.start, rows.stop)))

        batcher = self._batchers.setdefault(shape, Batcher(size))
        return torch.cat(batcher.run(forward, range(len(pictures)), advance))

    def _batch_size(self, shape: tuple[int, ...]) -> int:
        pixels = _BATCH_SIZES.get(device_kind(self._device), 64) * 224**2
        return self._settings.batch_size or int(np.clip(pixels // (shape[0] * shape[1]), 1, _LARGEST_BATCH))

    def _forward(self, pixels: Any) -> Any:
        with restoring(self._network), computing_in(self._precision, self._device, self._settings.threads):
            return self._network(pixels)
