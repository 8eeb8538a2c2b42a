"""Noticing that a Python caller's model has been trained further since rle loaded it."""

import sys
import zlib
from typing import Any


def state_of(live: Any) -> object:
    """A value that stays equal only while the model that was loaded from `live` still stands for it.

    A network is copied and perhaps converted, which is slow, so it is known by its weights. Anything else, such as an
    estimator that may have been fitted again, is quick to load and never counts as unchanged.
    """
    if live is None:
        return None
    torch = sys.modules.get("torch")
    for network in (live, getattr(live, "model", None)):  # a transformers pipeline holds its network
        if torch and isinstance(network, torch.nn.Module):
            return _weights_checksum(network)
    return object()


def _weights_checksum(network: Any) -> int:
    import torch

    checksum = zlib.crc32(repr(network).encode())
    for tensor in (*network.parameters(), *network.buffers()):
        as_bytes = tensor.detach().cpu().to_dense().contiguous().reshape(-1).view(torch.uint8)
        checksum = zlib.crc32(as_bytes.numpy(), checksum)
    return checksum
