"""Edits that were really sent to the model."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from rle_cli.core.arrays import Array

Edit = Literal["remove", "keep"]


@dataclass(frozen=True)
class Prediction:
    """What the model said about one input, for one target."""

    prediction: float
    top_index: int
    top_label: str
    leads: bool  # whether the target is the model's answer


@dataclass(frozen=True)
class Check:
    edit: Edit
    members: list[int]
    answer: Prediction
    found: bool  # False where no edit did what was sought, and this is the widest that was tried

    def present(self, n: int) -> Array:
        return np.isin(np.arange(n), self.members) == (self.edit == "keep")


def check_fill(picture: Array) -> Array:
    """The picture's own mean colour."""
    return picture.mean(axis=(0, 1)).round().astype(np.uint8)


def edited(picture: Array, kept: Array) -> Array:
    """The picture of a check, from the (H, W) pixels that stay."""
    return np.where(kept[..., None], picture, check_fill(picture))
