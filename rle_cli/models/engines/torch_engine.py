"""Running an image network in torch, on any device."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from rle_cli.core import Advance, Array
from rle_cli.modalities.image.mosaic import Mosaic
from rle_cli.models.engines.batching import Batcher
from rle_cli.models.engines.devices import computing_in
from rle_cli.models.engines.network_outputs import choose_output
from rle_cli.models.engines.shared_batches import SharedBatches
from rle_cli.notices import Notice
from rle_cli.settings import Settings

# Pictures of 224×224 in a batch. On a CPU, small batches stay in the cache and run faster.
_BATCH_SIZES = {"cpu": 4, "mps": 32, "cuda": 128}
JOBS_FOR_A_CARD = 8


class PixelNetwork(torch.nn.Module):
    """A network with its normalisation inside: it takes (m, H, W, 3) pixels from 0 to 255."""

    def __init__(
        self, network: Any, mean: Sequence[float], std: Sequence[float], bgr: bool, output: str | None
    ) -> None:
        super().__init__()
        self.network, self.bgr, self.output = network, bgr, output
        weights = (tensor for tensor in network.state_dict().values() if tensor.is_floating_point())
        self.dtype = next((tensor.dtype for tensor in weights), torch.float32)
        self.register_buffer("mean", 255 * torch.tensor(list(mean), dtype=torch.float32).view(1, -1, 1, 1))
        self.register_buffer("std", 255 * torch.tensor(list(std), dtype=torch.float32).view(1, -1, 1, 1))

    def forward(self, pixels: Any) -> Any:
        return self.scores(pixels)[0]

    def scores(self, pixels: Any) -> tuple[Any, tuple[Notice, ...]]:
        """With a notice, if they had to be chosen among several outputs."""
        planes = pixels.permute(0, 3, 1, 2)[:, : self.mean.shape[1]].float()
        planes = ((planes.flip(1) if self.bgr else planes) - self.mean) / self.std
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
    name = "torch"

    def __init__(self, network: Any, device: str, precision: str, settings: Settings, shape: tuple[int, ...]) -> None:
        self._network, self._device, self._precision, self._threads = (
            network.to(device),
            device,
            precision,
            settings.threads,
        )
        kind = device.partition(":")[0]
        size = settings.batch_size or int(
            np.clip(_BATCH_SIZES.get(kind, 64) * 224**2 // (shape[0] * shape[1]), 1, 1024)
        )
        wait = partial(torch.accelerator.synchronize, device) if kind in ("cuda", "mps") else lambda: None
        self._batcher, self._shared = Batcher(size), SharedBatches(self._forward, size, wait)
        self.jobs_at_once = 1 if device == "cpu" else JOBS_FOR_A_CARD

    def predict(self, pictures: Mosaic | Array, advance: Advance) -> Array:
        # One copy at the end, so that a card never waits for the host between batches.
        return self.on_device(pictures, advance).cpu().numpy()

    @torch.inference_mode()
    def on_device(self, pictures: Mosaic | Array, advance: Advance) -> Any:
        rows, shape = self._builder(pictures)
        if self._device != "cpu":
            return torch.cat(self._shared.run(len(pictures), rows, shape, advance))
        batches = self._batcher.run(
            lambda own: self._forward(rows(slice(own.start, own.stop))), range(len(pictures)), advance
        )
        return torch.cat(batches)

    def _builder(self, pictures: Mosaic | Array) -> tuple[Callable[[slice], Any], tuple[int, ...]]:
        """A function that makes some of the pictures on the device, and one picture's shape."""
        if isinstance(pictures, np.ndarray):
            return lambda rows: self._place(pictures[rows]), pictures.shape[1:]
        pixels, index, shifts = map(self._place, (pictures.pixels, pictures.index, pictures.shifts))
        slots = self._place(pictures.slots).long()
        return lambda rows: pixels[index + shifts[rows][:, slots]], (*index.shape, 3)

    def _forward(self, pixels: Any) -> Any:
        with computing_in(self._precision, self._device, self._threads):
            return self._network(pixels)

    def _place(self, array: Array) -> Any:
        return torch.tensor(np.ascontiguousarray(array), device=self._device)
