"""A module that a Python caller holds."""

import copy
import hashlib
from typing import Any


def own_copy(module: Any) -> tuple[Any, str]:
    """A copy, because the caller's module must keep its mode, its device and its gradients; and its revision."""
    network = copy.deepcopy(module).eval().cpu().float()
    if hasattr(network, "merge_and_unload"):  # a PEFT adapter around its base
        network = network.merge_and_unload()
    weights = hashlib.sha256(repr(network).encode())
    for tensor in network.state_dict().values():
        weights.update(tensor.numpy().tobytes())
    return network, f"sha256:{weights.hexdigest()}"
