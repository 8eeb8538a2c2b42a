"""Putting a user's own weights into a known architecture."""

from pathlib import Path
from typing import Any

import torch

from rle_cli.errors import UsageError, cause


def read_state(path: Path) -> dict[str, Any]:
    """The tensors of a safetensors file or a state dict, out of the usual training wrappers."""
    if not path.is_file():
        raise UsageError(f"--weights {path}: no such file")
    try:
        if path.suffix == ".safetensors":
            from safetensors.torch import load_file

            state: Any = load_file(path)
        else:
            state = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # each format has its own exceptions
        raise UsageError(
            f"--weights {path} is neither safetensors nor a plain state dict; save it with "
            f"torch.save(model.state_dict(), ...) ({cause(error)[:100]})"
        ) from error
    for wrapper in ("state_dict", "model_state_dict", "model"):
        if isinstance(state, dict) and isinstance(state.get(wrapper), dict):
            state = state[wrapper]
    if not (isinstance(state, dict) and state and all(map(torch.is_tensor, state.values()))):
        raise UsageError(f"--weights {path} holds no state dict")
    while True:  # DataParallel, torch.compile and Lightning each add a prefix
        prefixes = {key.partition(".")[0] for key in state}
        if len(prefixes) > 1 or not prefixes <= {"module", "_orig_mod", "model", "net"}:
            return state
        state = {key.partition(".")[2]: tensor for key, tensor in state.items()}


def count_classes(skeleton: Any, state: dict[str, Any], path: Path) -> int:
    """The checkpoint's number of classes, read where the architecture has its last layer."""
    head = [key for key, tensor in skeleton.state_dict().items() if tensor.dim() >= 2][-1]
    if head not in state:
        raise UsageError(f"--weights {path} has no classifier {head!r}; is --model its architecture?")
    return len(state[head])


def load_state(network: Any, state: dict[str, Any], path: Path) -> Any:
    try:
        network.load_state_dict(state)
    except RuntimeError as error:
        raise UsageError(f"--weights {path} does not fit --model: {cause(error)}") from error
    return network.eval()
