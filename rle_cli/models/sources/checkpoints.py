"""Putting a user's own weights into a known architecture."""

import argparse
import contextlib
import math
from collections import OrderedDict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

from rle_cli.errors import UsageError, cause
from rle_cli.models.base import ModelCard
from rle_cli.models.image_steps import checkpoint_notices
from rle_cli.notices import Notice
from rle_cli.settings import LoadingOptions

# Where training scripts put the weights, in the order in which timm's loader looks: the moving average comes first.
_AVERAGED_KEYS = ("state_dict_ema", "model_ema")
_STATE_KEYS = (*_AVERAGED_KEYS, "state_dict", "model_state_dict", "model")
# DataParallel, torch.compile and Lightning each add one of these to every name.
_PREFIXES = {"module", "_orig_mod", "model", "net"}
_ALTERED_NETWORK = "If you changed its layers, export the network to a .pt2 file and give that as --model"


@dataclass(frozen=True)
class Checkpoint:
    """The tensors of a safetensors file or a state dict, out of the usual training wrappers."""

    path: Path
    state: dict[str, Any]
    averaged_key: str | None  # where they were found, if they are a moving average

    @classmethod
    def read(cls, path: Path) -> "Checkpoint":
        """Runs no code from the file."""
        state = _read_file(path)
        averaged_key = None
        for key in _STATE_KEYS:
            if isinstance(state, dict) and isinstance(state.get(key), dict):
                state = state[key]
                if key in _AVERAGED_KEYS:
                    averaged_key = key
        if not (isinstance(state, dict) and state and all(map(torch.is_tensor, state.values()))):
            raise UsageError(f"--weights {path} holds no state dict; save it with torch.save(model.state_dict(), ...)")
        return cls(path, _without_wrappers(state), averaged_key)

    def count_classes(self, skeleton: Any) -> int:
        """The number of classes, read where the architecture has its last layer."""
        matrices = [name for name, tensor in skeleton.named_parameters() if tensor.dim() >= 2]
        head = matrices[-1]
        if head not in self.state:
            raise UsageError(
                f"--weights {self.path} has no classifier {head!r}; is --model its architecture? {_ALTERED_NETWORK}"
            )
        return len(self.state[head])

    def count_channels(self, first_layer: str | None) -> int:
        """How many colour channels the weights take, read from the filters of the first convolution."""
        filters = self.state.get(f"{first_layer}.weight")
        if filters is None or filters.dim() != 4:
            return 3
        channels = filters.shape[1]
        if channels not in (1, 3):
            raise UsageError(
                f"--weights {self.path} takes {channels} channels, not grey or RGB pictures; wrap it in a function"
            )
        return channels

    def load_into(self, network: Any) -> Any:
        """The network with these weights, ready to predict."""
        state: Any = OrderedDict(self.state)
        # torch keeps the layers' versions beside the names. Safetensors and renaming lose them; MNASNet needs one.
        state._metadata = getattr(self.state, "_metadata", None) or {"": {"version": network._version}}
        try:
            network.load_state_dict(state)
        except RuntimeError as error:
            self._check_picture_size(network)
            raise UsageError(
                f"--weights {self.path} does not fit --model. {_ALTERED_NETWORK} ({cause(error)})"
            ) from error
        return network.eval()

    def described(self, card: ModelCard) -> ModelCard:
        """The card, saying which of the file's sets of weights runs where there is a choice."""
        if self.averaged_key is None:
            return card
        return replace(card, preprocessing=card.preprocessing | {"weights": self.averaged_key})

    def notices(self, card: ModelCard, settings: LoadingOptions) -> tuple[Notice, ...]:
        """What rle had to assume."""
        notices = checkpoint_notices(card.preprocessing, settings)
        if self.averaged_key is None:
            return notices
        message = (
            f"The checkpoint's averaged weights ({self.averaged_key}) were explained, as timm's loader takes them. "
            "For the last step's, save that state dict alone."
        )
        return (*notices, Notice("preprocessing", message))

    def _check_picture_size(self, network: Any) -> None:
        """A transformer has weights for each place in a picture, which show its area but not its shape."""
        own = network.state_dict()
        misfits = [key for key in own.keys() & self.state.keys() if own[key].shape != self.state[key].shape]
        if not misfits or not all("pos" in key for key in misfits):
            return
        sizes = _fitting_sizes(network, own[min(misfits)], self.state[min(misfits)])
        examples = f", such as {' or '.join(sizes)}" if sizes else ""
        raise UsageError(
            f"--weights {self.path} was trained on pictures of another size; give their height and width with "
            f"--image-size HxW{examples}"
        )


def _read_file(path: Path) -> Any:
    if not path.is_file():
        raise UsageError(f"--weights {path}: no such file")
    try:
        if path.suffix == ".safetensors":
            from safetensors.torch import load_file

            return load_file(path)
        # timm's and torchvision's training scripts save their arguments beside the weights.
        with torch.serialization.safe_globals([argparse.Namespace]):
            return torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # each format has its own exceptions
        raise UsageError(
            f"--weights {path} is neither safetensors nor a plain state dict; save it with "
            f"torch.save(model.state_dict(), ...) ({_reading_cause(path, error)})"
        ) from error


def _reading_cause(path: Path, error: Exception) -> str:
    with contextlib.suppress(Exception):  # the file may be no checkpoint at all
        classes = set(torch.serialization.get_unsafe_globals_in_checkpoint(path)) - {"argparse.Namespace"}
        if classes:
            return f"it holds {min(classes)}, and loading that could run code"
    return cause(error)[:100]


def _without_wrappers(state: dict[str, Any]) -> dict[str, Any]:
    # torch's AveragedModel adds a counter, and torch.compile also renames the weights of a single compiled layer.
    state.pop("n_averaged", None)
    if any("._orig_mod." in key for key in state):
        state = {key.replace("._orig_mod.", "."): tensor for key, tensor in state.items()}
    while True:
        prefixes = {key.partition(".")[0] for key in state}
        if len(prefixes) != 1 or not prefixes <= _PREFIXES:
            return state
        state = {key.partition(".")[2]: tensor for key, tensor in state.items()}


def _fitting_sizes(network: Any, own_positions: Any, trained_positions: Any) -> list[str]:
    """The squarest sizes with as many patches as a timm ViT's (1, tokens, width) position embedding was trained on."""
    embedding: Any = getattr(network, "patch_embed", None)
    if not hasattr(embedding, "grid_size") or not hasattr(network, "pos_embed") or own_positions.dim() != 3:
        return []
    patches = math.prod(embedding.grid_size) + trained_positions.shape[1] - own_positions.shape[1]
    if patches < 1:
        return []
    short = max(side for side in range(1, math.isqrt(patches) + 1) if patches % side == 0)
    patch_height, patch_width = embedding.patch_size
    grids = dict.fromkeys([(patches // short, short), (short, patches // short)])
    return [f"{rows * patch_height}x{columns * patch_width}" for rows, columns in grids]
