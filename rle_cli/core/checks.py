"""Edits that were really sent to the model."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from rle_cli.core.arrays import Array
from rle_cli.core.sections import EditedInput

Edit = Literal["remove", "keep", "replace", "change"]


@dataclass(frozen=True)
class Prediction:
    """What the model said about one input, for one target."""

    prediction: float
    top_index: int
    top_label: str
    leads: bool  # whether the target is the model's answer


@dataclass(frozen=True)
class Check:
    """One real edit, and the model's prediction for it."""

    edit: Edit
    members: list[int]  # the parts that were removed, or the only ones that were kept
    answer: Prediction
    found: bool  # False where no edit did what was sought, and this is the widest that was tried
    edited: EditedInput | None = None  # what was sent, where the members alone do not tell

    def present(self, n: int) -> Array:
        """(n,) the coalition that is left after the edit."""
        is_member = np.isin(np.arange(n), self.members)
        if self.edit == "keep":
            return is_member
        return ~is_member


def check_fill(picture: Array) -> Array:
    """(3,) the colour that masks a check's regions: the (H, W, 3) picture's own mean."""
    return picture.mean(axis=(0, 1)).round().astype(np.uint8)


def edited(picture: Array, kept: Array) -> Array:
    """(H, W, 3) the picture of a check, from the (H, W) pixels that stay."""
    return np.where(kept[..., None], picture, check_fill(picture))
