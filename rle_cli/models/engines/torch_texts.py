"""Running a text classifier in torch, on any device."""

from typing import Any

import numpy as np
import torch

from rle_cli.core import Advance, Array
from rle_cli.models.engines.batching import Batcher, by_length
from rle_cli.models.engines.devices import computing_in
from rle_cli.models.engines.shared_batches import CARD
from rle_cli.models.engines.torch_engine import JOBS_FOR_A_CARD
from rle_cli.settings import Settings

_TOKENS_IN_A_BATCH = {"cpu": 1024, "mps": 8192, "cuda": 65536}


class TokenNetwork(torch.nn.Module):
    """A transformers classifier that takes one (texts, fields, tokens) tensor. `names` are the fields'."""

    def __init__(self, network: Any, names: list[str]) -> None:
        super().__init__()
        self.network, self.names = network, names

    def forward(self, fields: Any) -> Any:
        return self.network(**{name: fields[:, k] for k, name in enumerate(self.names)}).logits


class TorchTexts:
    name = "torch"

    def __init__(self, network: TokenNetwork, device: str, precision: str, settings: Settings) -> None:
        self._network, self._device, self._precision, self._settings = network.to(device), device, precision, settings
        self._batchers: dict[int, Batcher] = {}
        self.jobs_at_once = 1 if device == "cpu" else JOBS_FOR_A_CARD

    def predict(self, encoded: list[Array], advance: Advance) -> Array:
        groups, outputs = by_length(encoded), []
        with CARD, torch.inference_mode(), computing_in(self._precision, self._device, self._settings.threads):
            for length, rows in groups.items():
                fields = torch.tensor(np.stack([encoded[row] for row in rows]), device=self._device)
                outputs += self._batcher(length).run(self._network, fields, advance)
        return torch.cat(outputs).float().cpu().numpy()[np.concatenate(list(groups.values())).argsort()]

    def _batcher(self, length: int) -> Batcher:
        tokens = _TOKENS_IN_A_BATCH[self._device.partition(":")[0]]
        return self._batchers.setdefault(length, Batcher(self._settings.batch_size or max(1, tokens // max(length, 1))))
