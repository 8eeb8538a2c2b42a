"""Finding the layer that Grad-CAM reads: the last one that is laid out as the picture is, and that the scores use.

One pass of the network shows it, so no architecture is named here. It gives the layers that users pick by hand: a
ResNet's `layer4`, and a ViT's `blocks[-1].norm1`, since nothing reads the patches after the last attention.
"""

import contextlib
import math
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch

from rle_cli.errors import UsageError

_MOST_LEADING_TOKENS = 8  # a class token, a distillation token and registers come before the patches
_USUAL_STRIDES = (4, 8, 16, 32, 64)  # for patches that are cut or merged without a convolution
_SLIDING = (torch.nn.Conv2d, torch.nn.MaxPool2d, torch.nn.AvgPool2d)

GridShape = tuple[int, int]  # rows and columns
Call = tuple[Any, int, Any]  # a layer, how often it was called before, and its output
# A call -> another output, or None to leave it
Hook = Callable[[Any, int, Any], Any]
# A layer's output -> a (1, channels, rows, columns) view of its cells
AsMaps = Callable[[Any], Any]


@dataclass(frozen=True)
class FeatureLayer:
    """One call of a layer, and how its output lies over the picture."""

    module: Any
    call: int  # a network may use one layer several times
    as_maps: AsMaps

    def passing_through(self, tap: Any) -> contextlib.AbstractContextManager[None]:
        """Meanwhile the layer's cells go through the module `tap`, as (1, channels, rows, columns)."""

        def reroute(module: Any, call: int, output: Any) -> Any:
            if module is not self.module or call != self.call:
                return None
            maps = tap(self.as_maps(output).clone())
            rerouted = output.clone()
            self.as_maps(rerouted).copy_(maps)
            return rerouted

        return _hooked(reroute)


def last_feature_layer(scores: Callable[[Any], Any], picture: Any) -> FeatureLayer:
    """`scores` runs the network on the (1, H, W, 3) `picture`."""
    calls: list[Call] = []
    with torch.enable_grad(), _hooked(lambda *call: calls.append(call)):
        score = scores(picture.clone().requires_grad_())[0, 0]
    grids = _possible_grids(calls, picture.shape[1:3])
    without_gradient = []  # as after a ViT's last attention; but under a saturated score every layer is
    for module, call, output in reversed(_candidates(calls)):
        as_maps = _layout(output, grids)
        if as_maps is None:
            continue
        (gradient,) = torch.autograd.grad(score, output, retain_graph=True, allow_unused=True)
        if gradient is None:  # a branch that the scores do not use
            continue
        layer = FeatureLayer(module, call, as_maps)
        if as_maps(gradient).any():
            return layer
        without_gradient.append(layer)
    if without_gradient:
        return without_gradient[0]
    raise UsageError(
        "--method gradcam found no layer in this network that is a feature map or a grid of patches. An exported or "
        "TorchScript network hides its layers; give the module itself, or use --method ig or rle"
    )


@contextlib.contextmanager
def _hooked(hook: Hook) -> Iterator[None]:
    """Show `hook` each module that this thread calls, in the order in which they return."""
    thread = threading.current_thread()
    counts: Counter[int] = Counter()

    def on_return(module: Any, arguments: Any, output: Any) -> Any:
        if threading.current_thread() is not thread:
            return None
        call = counts[id(module)]
        counts[id(module)] += 1
        return hook(module, call, output)

    with torch.nn.modules.module.register_module_forward_hook(on_return):
        yield


def _candidates(calls: list[Call]) -> list[Call]:
    """The calls that give learnt features. A linear layer's may be only an attention's keys or values."""
    candidates = []
    has_met_weights = False  # until then, a layer's output is only the pixels
    for module, call, output in calls:
        has_met_weights = has_met_weights or next(module.parameters(), None) is not None
        is_learnt = has_met_weights and torch.is_tensor(output) and output.requires_grad
        if is_learnt and not isinstance(module, torch.nn.Linear):
            candidates.append((module, call, output))
    return candidates


def _possible_grids(calls: list[Call], size: GridShape) -> list[GridShape]:
    """Those that sliding windows gave, the latest first, and then the picture's at the usual strides."""
    slid = [output for module, _, output in calls if isinstance(module, _SLIDING) and torch.is_tensor(output)]
    grids = [tuple(output.shape[-2:]) for output in reversed(slid)]
    height, width = size
    grids += [(math.ceil(height / stride), math.ceil(width / stride)) for stride in _USUAL_STRIDES]
    return [grid for grid in grids if grid != (1, 1)]


def _layout(output: Any, grids: list[GridShape]) -> AsMaps | None:
    """None if the output lies on none of the grids."""
    if output.ndim == 4 and len(output) == 1:
        return _map_layout(output, grids)
    if output.ndim == 3 and 1 in output.shape[:2] and output.shape[2] > 1:
        return _token_layout(output, grids)
    return None


def _map_layout(output: Any, grids: list[GridShape]) -> AsMaps | None:
    """For (1, channels, rows, columns), or (1, rows, columns, channels) as in Swin."""
    if tuple(output.shape[2:]) in grids:
        return lambda cells: cells
    if tuple(output.shape[1:3]) in grids and output.shape[3] > 1:
        return lambda cells: cells.permute(0, 3, 1, 2)
    return None


def _token_layout(output: Any, grids: list[GridShape]) -> AsMaps | None:
    """For (1, tokens, channels) or (tokens, 1, channels). The patches are the last tokens, row by row."""
    batch_axis = output.shape.index(1)
    n_tokens = len(output.squeeze(batch_axis))
    fitting = [grid for grid in grids if 0 <= n_tokens - math.prod(grid) <= _MOST_LEADING_TOKENS]
    if not fitting:
        return None
    grid = fitting[0]

    def as_maps(tokens: Any) -> Any:
        patches = tokens.squeeze(batch_axis)[-math.prod(grid) :]
        return patches.unflatten(0, grid).permute(2, 0, 1)[None]

    return as_maps
