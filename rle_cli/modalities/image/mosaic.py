"""Rearranged pictures, described by a few numbers each until an engine needs their pixels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rle_cli.core import Array


@dataclass(frozen=True)
class Mosaic:
    """A batch of pictures that is not built yet. An engine builds a slice of it on its own device.

    With s = `slots[p]`, pixel p of picture k is `pixels[index[p] * strides[k, s] + shifts[k, s]]`.
    A card keeps its copy of `pixels`, `index` and `slots` for as long as those arrays live, so they must not change.
    """

    pixels: Array  # (p, 3) uint8
    index: Array  # (H, W)
    slots: Array  # (H, W)
    shifts: Array  # (m, n)
    strides: Array  # (m, n) 1 where a slot shows a picture, and 0 where it shows one flat colour

    @property
    def shape(self) -> tuple[int, ...]:
        """(m, H, W, 3), as of the array that it stands for."""
        return (len(self), *self.index.shape, 3)

    def __len__(self) -> int:
        return len(self.shifts)

    def __getitem__(self, rows: slice) -> "Mosaic":
        return replace(self, shifts=self.shifts[rows], strides=self.strides[rows])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        pictures = np.empty(self.shape, dtype=np.uint8)
        # One at a time stays in the processor's cache, and "clip" writes to `out` without a buffer.
        for picture, shifts, strides in zip(pictures, self.shifts, self.strides, strict=True):
            sources = self.index * strides.take(self.slots) + shifts.take(self.slots)
            self.pixels.take(sources, axis=0, out=picture, mode="clip")
        return pictures
