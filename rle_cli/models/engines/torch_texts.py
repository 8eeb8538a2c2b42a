"""Running a text classifier in torch, on any device."""

from typing import Any

import numpy as np
import torch

from rle_cli.core import Advance, Array
from rle_cli.models.engines.batching import Batcher, by_length
from rle_cli.models.engines.devices import computing_in, device_kind
from rle_cli.models.engines.torch_engine import JOBS_FOR_A_CARD
from rle_cli.models.engines.torch_state import TORCH_LOCK, restoring
from rle_cli.settings import EngineOptions

# On a CPU, small batches stay in the cache and run faster. A card needs large ones to be kept busy.
_TOKENS_IN_A_BATCH = {"cpu": 1024, "mps": 8192, "cuda": 65536}


class TokenNetwork(torch.nn.Module):
    """A transformers classifier that takes one tensor. `names` are those of its fields."""

    def __init__(self, network: Any, names: list[str]) -> None:
        super().__init__()
        self.network = network
        self.names = names

    def forward(self, fields: Any) -> Any:
        """(texts, fields, tokens) -> (texts, classes)."""
        return self.network(**{name: fields[:, k] for k, name in enumerate(self.names)}).logits


class TorchTexts:
    """Runs texts in batches of one length."""

    name = "torch"

    def __init__(self, network: TokenNetwork, device: str, precision: str, settings: EngineOptions) -> None:
        self._network = network.to(device)
        self._device = device
        self._precision = precision
        self._settings = settings
        self._batchers: dict[int, Batcher] = {}
        self.jobs_at_once = 1 if device == "cpu" else JOBS_FOR_A_CARD

    def predict(self, encoded: list[Array], advance: Advance) -> Array:
        """(m, classes) for m arrays of (fields, tokens)."""
        groups = by_length(encoded)
        outputs = []
        with TORCH_LOCK, torch.inference_mode(), computing_in(self._precision, self._device, self._settings.threads):
            for length, rows in groups.items():
                fields = torch.tensor(np.stack([encoded[row] for row in rows]), device=self._device)
                outputs += self._batcher(length).run(self._forward, fields, advance)
        order = np.concatenate(list(groups.values())).argsort()
        return torch.cat(outputs).float().cpu().numpy()[order]

    def _forward(self, fields: Any) -> Any:
        with restoring(self._network):
            return self._network(fields)

    def _batcher(self, length: int) -> Batcher:
        fitting = _TOKENS_IN_A_BATCH[device_kind(self._device)] // max(length, 1)
        return self._batchers.setdefault(length, Batcher(self._settings.batch_size or max(1, fitting)))
