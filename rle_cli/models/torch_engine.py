"""Running an image network in torch, on any device."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from rle_cli.core import Advance, Array, Mosaic
from rle_cli.models.batching import Batcher
from rle_cli.models.devices import computing_in

# Pictures of 224×224 in a batch. On a CPU, small batches stay in the cache and run faster.
_BATCH_SIZES = {"cpu": 4, "mps": 64, "cuda": 256}


class PixelNetwork(torch.nn.Module):
    """A network with its normalisation inside: it takes (m, H, W, 3) pixels from 0 to 255."""

    def __init__(self, network: Any, mean: Sequence[float], std: Sequence[float], bgr: bool = False) -> None:
        super().__init__()
        self.network, self.bgr = network, bgr
        self.register_buffer("mean", 255 * torch.tensor(list(mean), dtype=torch.float32).view(1, -1, 1, 1))
        self.register_buffer("std", 255 * torch.tensor(list(std), dtype=torch.float32).view(1, -1, 1, 1))

    def forward(self, pixels: Any) -> Any:
        planes = pixels.permute(0, 3, 1, 2)[:, : self.mean.shape[1]].float()
        output = self.network(((planes.flip(1) if self.bgr else planes) - self.mean) / self.std)
        output = getattr(output, "logits", output)
        if isinstance(output, tuple | list):
            output = output[0]
        return output.reshape(pixels.shape[0], -1)


class TorchEngine:
    name = "torch"

    def __init__(self, network: Any, device: str, precision: str, batch_size: int | None, pixels: int) -> None:
        self._network = network.to(device)
        self._device, self._precision = device, precision
        if device.startswith("cuda"):
            torch.backends.cudnn.benchmark = True
            if all(parameter.dim() <= 4 for parameter in network.parameters()):
                self._network = self._network.to(memory_format=torch.channels_last)
        automatic = max(1, _BATCH_SIZES[device.partition(":")[0]] * 224**2 // pixels)
        self._batcher = Batcher(batch_size or min(automatic, 1024))

    def predict(self, pictures: Mosaic | Array, advance: Advance) -> Array:
        with torch.inference_mode(), computing_in(self._precision, self._device):
            if isinstance(pictures, Mosaic):
                pixels, index, shifts = map(self._place, (pictures.pixels, pictures.index, pictures.shifts))
                slots = self._place(pictures.slots).long()
                outputs = self._batcher.run(lambda rows: self._network(pixels[index + rows[:, slots]]), shifts, advance)
            else:
                outputs = self._batcher.run(lambda rows: self._network(self._place(rows)), pictures, advance)
            # One copy at the end, so that a GPU never waits for the host between batches.
            return torch.cat(outputs).float().cpu().numpy()

    def _place(self, array: Array) -> Any:
        return torch.tensor(np.ascontiguousarray(array), device=self._device)
