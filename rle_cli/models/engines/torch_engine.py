"""Running an image network in torch, on any device."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from rle_cli.core import Advance, Array
from rle_cli.modalities.image.mosaic import Mosaic
from rle_cli.models.engines.batching import Batcher
from rle_cli.models.engines.devices import computing_in
from rle_cli.models.engines.network_outputs import choose_output
from rle_cli.notices import Notice

# Pictures of 224×224 in a batch. On a CPU, small batches stay in the cache and run faster.
_BATCH_SIZES = {"cpu": 4, "mps": 64, "cuda": 256}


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

    def __init__(self, network: Any, device: str, precision: str, batch_size: int | None, pixels: int) -> None:
        self._network = network.to(device)
        self._device, self._precision = device, precision
        if device.startswith("cuda"):
            torch.backends.cudnn.benchmark = True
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
