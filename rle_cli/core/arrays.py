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
    return np.arange(n, dtype=LAYOUT_TYPE)


def layouts_of(present: Array, references: Array | int = 0) -> Array:
    """(..., n) which parts stay in their slots -> layouts in which the others are filled from their references."""
    return np.where(present, untouched_layout(present.shape[-1]), -1 - references).astype(LAYOUT_TYPE)


def region_sums(heatmap: Array, regions: Array) -> Array:
    return np.bincount(regions.ravel(), weights=heatmap.ravel())


def region_means(heatmap: Array, regions: Array) -> Array:
    return region_sums(heatmap, regions) / np.bincount(regions.ravel())
