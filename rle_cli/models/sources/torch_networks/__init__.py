"""Torch networks that come without a hub's description: .pt2 exports and live modules."""

import sys

from rle_cli.models.base import Model
from rle_cli.models.source import Request, source


def _is_module(request: Request) -> bool:
    return "torch" in sys.modules and isinstance(request.live, sys.modules["torch"].nn.Module)


@source(lambda request: request.is_file(".pt2") or _is_module(request))
def load(request: Request) -> Model:
    """The loaders are imported late, as they import torch."""
    from rle_cli.models.sources.torch_networks.exports import load_export
    from rle_cli.models.sources.torch_networks.loading import wrap_module

    if request.path:
        return load_export(request.path, request.settings)
    return wrap_module(request)
