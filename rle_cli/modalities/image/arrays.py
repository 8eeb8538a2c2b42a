"""A Python caller's arrays and tensors as pictures."""

import sys
from typing import Any

import numpy as np

from rle_cli.core import Array
from rle_cli.errors import InputError

_CHANNELS = (1, 2, 3, 4)  # grey or RGB, each with or without transparency
_OVERSHOOT = 1 / 255  # by which rounding may take a float picture past 0 or 1


def is_array(given: object) -> bool:
    """Whether it is a numpy array or a torch tensor."""
    return isinstance(given, np.ndarray) or _is_tensor(given)


def as_pixels(given: Any) -> Array:
    """(H, W) or (H, W, C) uint8, from one picture with its channels first or last, in uint8 or in floats of 0 to 1."""
    array = given
    if _is_tensor(given):
        tensor = given.detach().cpu()
        array = (tensor.float() if tensor.is_floating_point() else tensor).numpy()  # numpy has no bfloat16
    if array.ndim == 4 and len(array) == 1:
        array = array[0]
    if array.ndim == 2 and array.dtype == np.uint8 and array.size:  # floats in two axes are more often a table
        return array
    pixels = _as_uint8(_channels_last(array, usually_first=_is_tensor(given)))
    return pixels[..., 0] if pixels.shape[2] == 1 else pixels


def _is_tensor(given: object) -> bool:
    torch = sys.modules.get("torch")  # whoever has a tensor has imported it
    return torch is not None and isinstance(given, torch.Tensor)


def _channels_last(array: Array, usually_first: bool) -> Array:
    """(H, W, C). Where either end could hold the channels, its library's custom decides."""
    if array.ndim == 4:
        raise InputError(f"an array of shape {array.shape} holds {len(array)} pictures; give it to Explainer.explain")
    if array.ndim == 3 and array.size:
        for axis in (0, 2) if usually_first else (2, 0):
            if array.shape[axis] in _CHANNELS:
                return np.moveaxis(array, axis, 2)
    raise InputError(
        f"an array should be a picture of shape (H, W, 3) or (3, H, W), or (H, W) in uint8, and this is {array.shape} "
        f"in {array.dtype}; pass a table row as a DataFrame"
    )


def _as_uint8(array: Array) -> Array:
    if array.dtype == np.uint8:
        return array
    if array.dtype.kind != "f":
        raise InputError(f"a picture should be uint8, or floats from 0 to 1, and this is {array.dtype}")
    if not np.isfinite(array).all():
        raise InputError("the picture has values that are NaN or infinite")
    lowest = float(array.min())
    highest = float(array.max())
    if lowest < -_OVERSHOOT or highest > 1 + _OVERSHOOT:
        raise InputError(
            f"a picture's floats should lie between 0 and 1, and these run from {lowest:.3g} to {highest:.3g}. If it "
            "is normalised, give it as it was before: rle applies the model's mean and std itself. If it runs to 255, "
            "divide it by 255"
        )
    return (255 * array.astype(np.float32).clip(0, 1)).round().astype(np.uint8)
