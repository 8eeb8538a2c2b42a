"""A module that a Python caller holds."""

import copy
import hashlib
from typing import Any

from rle_cli.models.sources.huggingface.merging import merged_if_equal


def own_copy(module: Any) -> tuple[Any, str]:
    """A copy, because the caller's module must keep its mode, its device and its gradients; and its revision."""

    def copied() -> Any:
        return copy.deepcopy(module).eval().cpu().float()

    is_adapted_transformer = hasattr(module, "active_peft_config") and hasattr(module, "main_input_name")
    network = merged_if_equal(copied) if is_adapted_transformer else copied()
    digest = hashlib.sha256(repr(network).encode())
    for tensor in network.state_dict().values():
        digest.update(tensor.numpy().tobytes())
    return network, f"sha256:{digest.hexdigest()}"
