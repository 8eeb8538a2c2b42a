"""Keeping one call of a torch network from changing the next."""

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

# One thread at a time runs a network. torch's switches are the whole process's, and tracing replaces the weights.
TORCH_LOCK = threading.RLock()


@contextlib.contextmanager
def restoring(network: Any) -> Iterator[None]:
    """Afterwards, put back the attributes, layers and buffers that calls of the network replaced.

    Some networks adapt themselves to an input for good: after one short text BigBird drops its sparse attention,
    and after one small picture Swin keeps a smaller window. Later inputs would not get a fresh network's answer.
    """
    with TORCH_LOCK:
        tables = [table for layer in network.modules() for table in (vars(layer), layer._modules, layer._buffers)]
        contents = [dict(table) for table in tables]
        try:
            yield
        finally:
            for table, content in zip(tables, contents, strict=True):
                table.update(content)
