"""Getting arrays onto a device, and making a mosaic's pictures there."""

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from rle_cli.core import Array
from rle_cli.modalities.image.mosaic import Mosaic
from rle_cli.models.engines.devices import device_kind

# By an array's id and a device. An entry goes when its array does.
_kept: dict[tuple[int, str], Any] = {}


def upload(array: Array, device: str) -> Any:
    """A copy on the device. On CUDA it does not wait for the batch that is running."""
    return torch.tensor(np.ascontiguousarray(array)).to(device, non_blocking=device_kind(device) == "cuda")


def picture_builder(pictures: Mosaic | Array, device: str) -> Callable[[slice], Any]:
    """A function that makes some of the (m, H, W, 3) pictures on the device.

    Of a mosaic, only a few numbers for each picture are sent. Its pixels stay there for the input's later batches.
    """
    if isinstance(pictures, np.ndarray):
        return lambda rows: upload(pictures[rows], device)
    pixels = _upload_once(pictures.pixels, device, torch.uint8)
    index = _upload_once(pictures.index, device, torch.int32)
    slots = _upload_once(pictures.slots, device, torch.int32)
    shifts = upload(pictures.shifts, device)
    strides = upload(pictures.strides, device)
    return lambda rows: pixels[index * strides[rows][:, slots] + shifts[rows][:, slots]]


def _upload_once(array: Array, device: str, dtype: Any) -> Any:
    key = (id(array), device)
    if key not in _kept:
        _kept[key] = upload(array, device).to(dtype)
        weakref.finalize(array, _kept.pop, key, None)
    return _kept[key]
