"""The steps that prepare a picture for a network, and how options change them."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from rle_cli.errors import UsageError
from rle_cli.modalities.image.crop import DEFAULT_SHAPE, Crop
from rle_cli.notices import Notice
from rle_cli.settings import LoadingOptions


def image_preprocessing(
    crop: Crop, mean: Sequence[float], std: Sequence[float], settings: LoadingOptions
) -> dict[str, Any]:
    """The weights' own steps, with --image-size, --crop, --mean and --std applied, as a model's card holds them."""
    if settings.image_shape:
        crop = crop.with_size(settings.image_shape)
    if settings.crop == "none":
        crop = replace(crop, resize=crop.size, mode="squash")
    if settings.image_size == "native":
        crop = replace(crop, resize=crop.size, mode="native")
    if crop.grey and any(len(set(given or ())) > 1 for given in (settings.mean, settings.std)):
        raise UsageError("the model takes grey pictures; give --mean and --std one number each")
    channels = 1 if crop.grey else 3
    return {
        "crop": {key: list(value) if isinstance(value, tuple) else value for key, value in asdict(crop).items()},
        "mean": np.resize(settings.mean or mean, channels).tolist(),
        "std": np.resize(settings.std or std, channels).tolist(),
    }


def exported_crop(shape: Sequence[int | None], path: Path, settings: LoadingOptions) -> Crop:
    """For an export that takes (channels, height, width), where None is a side of any length."""
    channels, fixed_height, fixed_width = shape
    if channels not in (None, 1, 3):
        raise UsageError(f"--model {path} takes {channels} channels, not grey or RGB pictures; wrap it in a function")
    height, width = settings.image_shape or DEFAULT_SHAPE
    size = (fixed_height or height, fixed_width or width)
    is_fixed = bool(fixed_height or fixed_width)
    if settings.image_shape not in (None, size) or (is_fixed and settings.image_size == "native"):
        raise UsageError(
            f"--model {path} was exported for a fixed size; leave out --image-size, or give {size[0]}x{size[1]}"
        )
    return Crop(size, size, grey=channels == 1)


def refuse_native_size(settings: LoadingOptions) -> None:
    """For a network that is built for one size of picture."""
    if settings.image_size == "native":
        raise UsageError("the model is built for one size of picture, so --image-size cannot be native; give a size")


def plain_notices(settings: LoadingOptions) -> tuple[Notice, ...]:
    """For a network that comes with no description of its input."""
    if settings.mean or settings.std:
        return ()
    message = "The model was given pixels from 0 to 1. If it expects them normalised, set --mean and --std."
    return (Notice("preprocessing", message),)


def checkpoint_notices(steps: dict[str, Any], settings: LoadingOptions) -> tuple[Notice, ...]:
    """A checkpoint does not say how its pictures were prepared."""
    crop = steps["crop"]
    assumed = []
    if crop["mode"] in ("center", "border") or crop["resize"] != crop["size"]:
        assumed.append("centre crop (--crop none turns it off)")
    if not (settings.mean or settings.std):
        assumed.append("normalisation (--mean and --std set another)")
    if not assumed:
        return ()
    return (Notice("preprocessing", f"The checkpoint was given its architecture's usual {' and '.join(assumed)}."),)
