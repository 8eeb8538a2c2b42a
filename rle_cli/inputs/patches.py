"""A picture cut into regions: a grid of patches that can move, or segments that can be filled."""

from collections.abc import Hashable, Sequence

import numpy as np
from PIL import Image, ImageFilter

from rle_cli.core import Array, Mosaic, grid_edges, patch_bounds, patch_map
from rle_cli.errors import UsageError
from rle_cli.settings import Modality


def reference_picture(picture: Array, fill: str, mean_colour: Sequence[int]) -> Array:
    if fill == "blur":
        radius = max(picture.shape[:2]) / 20
        return np.asarray(Image.fromarray(picture).filter(ImageFilter.GaussianBlur(radius)))
    colour = {"mean": mean_colour, "black": 0, "white": 255}[fill]
    return np.full_like(picture, colour)


class Regions:
    """Regions of any shape, each either in its place or filled from a reference picture."""

    modality: Modality = "image"

    def __init__(self, picture: Array, slots: Array, *references: Array) -> None:
        self.picture, self.slots, self.references = picture, slots, len(references)
        self.names = [str(slot) for slot in range(slots.max() + 1)]
        self.edges: Array = np.empty((0, 2), dtype=int)
        # Where the grid does not divide the side, a patch can land in a slot one pixel larger
        # than itself and brings that pixel along; the margin supplies it at the picture's edge.
        planes = np.pad(np.stack([picture, *references]), ((0, 0), (0, 1), (0, 1), (0, 0)), "edge")
        self._pixels = planes.reshape(-1, 3)
        self._plane = len(self._pixels) // len(planes)
        self._index = np.arange(self._plane, dtype=np.int32).reshape(planes.shape[1:3])[:-1, :-1].copy()
        self._origins: Array = np.zeros(len(self.names), dtype=np.int32)
        self._first_alike: Array = np.arange(len(self.names), dtype=np.int16)

    def build(self, layouts: Array) -> Mosaic:
        shifts = np.where(
            layouts < 0, -self._plane * layouts.astype(np.int32), self._origins[layouts.clip(0)] - self._origins
        )
        return Mosaic(self._pixels, self._index, self.slots, shifts)

    def keys(self, layouts: Array) -> Sequence[Hashable]:
        return [row.tobytes() for row in np.where(layouts < 0, layouts, self._first_alike[layouts.clip(0)])]


class Patches(Regions):
    """side × side patches, numbered row by row."""

    def __init__(self, picture: Array, side: int, reference: Array) -> None:
        height, width = picture.shape[:2]
        if side > min(height, width):
            raise UsageError(f"--grid {side} is finer than the model's {width}×{height} picture")
        tops, lefts = patch_bounds(height, side), patch_bounds(width, side)
        super().__init__(picture, patch_map(height, width, side), reference)
        self.names = [f"r{row + 1}c{column + 1}" for row in range(side) for column in range(side)]
        self.edges = grid_edges(side)
        self._origins = self._index[np.ix_(tops[:-1], lefts[:-1])].ravel()
        largest_slot = self._index[: np.diff(tops).max(), : np.diff(lefts).max()]
        seen: dict[bytes, int] = {}
        for part, origin in enumerate(self._origins):
            self._first_alike[part] = seen.setdefault(self._pixels[origin + largest_slot].tobytes(), part)
