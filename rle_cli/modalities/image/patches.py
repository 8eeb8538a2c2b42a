"""A picture cut into regions: a grid of patches that can move, or segments that can be filled."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageFilter
from typing_extensions import override

from rle_cli.core import Array, Canvas, Check, Grid, Parts, Predict, ScoreLayouts, Unordered, check_fill, digest
from rle_cli.core.sections import EditedPicture
from rle_cli.errors import UsageError
from rle_cli.modalities.image.mosaic import Mosaic


def reference_picture(picture: Array, fill: str, mean_colour: Sequence[int]) -> Array:
    """What stands in for the absent regions of an (H, W, 3) picture, in the same shape."""
    if fill == "blur":
        radius = max(picture.shape[:2]) / 20  # enough to hide an object, and to keep its colour
        return np.asarray(Image.fromarray(picture).filter(ImageFilter.GaussianBlur(radius)))
    colour = {"mean": mean_colour, "black": 0, "white": 255}[fill]
    return np.full_like(picture, colour)


def superpixels(picture: Array) -> Array:
    """(H, W) the segments of an evaluation, which no method may use."""
    from skimage.segmentation import slic

    return slic(picture, n_segments=100, compactness=10, start_label=0)


class Regions(Parts[Array]):
    """Regions of any shape, each either in its place or filled from a reference picture.

    `slots` is (H, W), each pixel's region. The picture and the references are (H, W, 3).
    """

    def __init__(self, picture: Array, slots: Array, *references: Array) -> None:
        self.original = picture
        self.places = slots
        self.references = len(references)
        self.names = [str(slot) for slot in range(slots.max() + 1)]
        self.geometry = Unordered(kind="segments", n=len(self.names))
        # Where the grid does not divide the side, a patch can land in a slot one pixel larger
        # than itself and brings that pixel along; the margin supplies it at the picture's edge.
        planes = np.pad(np.stack([picture, *references]), ((0, 0), (0, 1), (0, 1), (0, 0)), "edge")
        self._pixels = planes.reshape(-1, 3)
        self._pixels_per_plane = len(self._pixels) // len(planes)
        self._index = np.arange(self._pixels_per_plane, dtype=np.int32).reshape(planes.shape[1:3])[:-1, :-1].copy()
        # For each region: its first pixel, if it can move; and the first region that has the same pixels.
        self._origins: Array = np.zeros(len(self.names), dtype=np.int32)
        self._first_alike: Array = np.arange(len(self.names), dtype=np.int16)

    @override
    def build(self, layouts: Array) -> Mosaic:
        to_reference = -layouts.astype(np.int32) * self._pixels_per_plane
        to_other_region = self._origins[layouts.clip(0)] - self._origins
        shifts = np.where(layouts < 0, to_reference, to_other_region)
        return Mosaic(self._pixels, self._index, self.places, shifts)

    @override
    def keys(self, layouts: Array) -> Sequence[Hashable]:
        return [row.tobytes() for row in np.where(layouts < 0, layouts, self._first_alike[layouts.clip(0)])]


class Patches(Regions):
    """A grid of patches, which can also move."""

    geometry: Grid
    can_be_edited = False
    check_members = "regions"

    def __init__(self, picture: Array, grid: Grid, reference: Array) -> None:
        height, width, _ = picture.shape
        side = grid.side
        if side > min(height, width):
            raise UsageError(f"--grid {side} is finer than the model's {width}×{height} picture")
        tops = grid.bounds(height)
        lefts = grid.bounds(width)
        super().__init__(picture, grid.patch_map(picture.shape), reference)
        self.names = [f"r{row + 1}c{column + 1}" for row in range(side) for column in range(side)]
        self.geometry = grid
        self._origins = self._index[np.ix_(tops[:-1], lefts[:-1])].ravel()
        largest_slot = self._index[: np.diff(tops).max(), : np.diff(lefts).max()]
        seen: dict[bytes, int] = {}
        for part, origin in enumerate(self._origins):
            content = self._pixels[origin + largest_slot].tobytes()
            self._first_alike[part] = seen.setdefault(content, part)

    @override
    def content_keys(self, contents: Sequence[Array]) -> Sequence[Hashable]:
        return [digest(picture.tobytes()) for picture in contents]

    @override
    def edited_input(self, check: Check) -> EditedPicture:
        return EditedPicture(fill=check_fill(self.original).tolist())

    @override
    def canvas(self, ask: Callable[[Array, Parts], Array], score: Callable[[Any], Array], answer: Predict) -> Canvas:
        def asker(slots: Array, fills: Array) -> ScoreLayouts:
            regions = Regions(self.original, slots, *fills)
            return lambda layouts: ask(layouts, regions)

        return Canvas(self.original, self.geometry, asker, score, answer)
