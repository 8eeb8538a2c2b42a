"""Rearranged pictures, described by a few numbers each until an engine needs their pixels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rle_cli.core import Array


@dataclass(frozen=True)
class Mosaic:
    """A batch of pictures that is not built yet: pixel p of picture k is
    `pixels[index[p] + shifts[k, slots[p]]]`. An engine builds a slice of it on its own device."""

    pixels: Array  # (p, 3) uint8
    index: Array  # (H, W)
    slots: Array  # (H, W)
    shifts: Array  # (m, n)

    @property
    def shape(self) -> tuple[int, ...]:
        """(m, H, W, 3), as of the array that it stands for."""
        return (len(self), *self.index.shape, 3)

    def __len__(self) -> int:
        return len(self.shifts)

    def __getitem__(self, rows: slice) -> "Mosaic":
        return replace(self, shifts=self.shifts[rows])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        pictures = np.empty(self.shape, dtype=np.uint8)
        # One at a time stays in the processor's cache, and "clip" writes to `out` without a buffer.
        for picture, shifts in zip(pictures, self.shifts, strict=True):
            self.pixels.take(self.index + shifts.take(self.slots), axis=0, out=picture, mode="clip")
        return pictures
