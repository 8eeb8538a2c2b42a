"""Layouts, and small helpers on arrays."""

import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Advance = Callable[[int], None]
LAYOUT_TYPE = np.int16


def ignore_progress(count: int) -> None:
    """The `Advance` of a caller that shows no progress."""


def digest(data: bytes) -> bytes:
    """A short key for a long input."""
    return hashlib.sha256(data).digest()[:16]


def untouched_layout(n: int) -> Array:
    """(n,) the layout of the input itself: every part in its own slot."""
    return np.arange(n, dtype=LAYOUT_TYPE)


def layouts_of(present: Array, references: Array | int = 0) -> Array:
    """(..., n) coalitions -> (..., n) layouts, in which each absent part is masked by its reference."""
    return np.where(present, untouched_layout(present.shape[-1]), -1 - references).astype(LAYOUT_TYPE)


def region_sums(heatmap: Array, regions: Array) -> Array:
    """(regions,) the sum of an (H, W) map over each region, given as (H, W) region numbers."""
    return np.bincount(regions.ravel(), weights=heatmap.ravel())


def region_means(heatmap: Array, regions: Array) -> Array:
    """(regions,) the mean of an (H, W) map over each region, given as (H, W) region numbers."""
    return region_sums(heatmap, regions) / np.bincount(regions.ravel())
