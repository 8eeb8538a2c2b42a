"""Places in a picture: a patch of the grid, with those beside it that lead in the same pictures."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from rle_cli.analysis.audit.editor import Editor, Sighting, Thing
from rle_cli.core import Array, Grid, edited, region_means
from rle_cli.modalities.image.patches import Patches
from rle_cli.results.result import Result

_MAD_TO_SD = 1.4826
_FRAME = (255, 140, 0)


class PlaceEditor(Editor):
    kind, leading_share, holds_anything = "place", 0.5, True

    def sightings(self, result: Result) -> Iterator[Sighting]:
        """A map has no errors, so a patch is measured against the middle and the spread of the picture's others."""
        grid, heatmap = result.record.geometry, np.asarray(result.heatmap)
        if isinstance(grid, Grid):
            effects = region_means(heatmap, grid.patch_map(heatmap.shape))
            effects -= np.median(effects)
            spread = _MAD_TO_SD * float(np.median(np.abs(effects)))
            for name, effect in zip(result.record.parts, effects.tolist(), strict=True):
                yield Sighting((name,), effect, spread)

    def beside(self, name: str) -> list[str]:
        row, column = map(int, re.findall(r"\d+", name))
        return [f"r{row + down}c{column + right}" for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]

    def piece(self, parts: Patches, thing: Thing) -> tuple[Thing, Array]:
        return thing, parts.original[_pixels_of(parts, thing)]

    def without(self, parts: Patches, things: Sequence[Thing]) -> Array:
        return edited(parts.original, ~_pixels_of(parts, sum(things, ())))

    def with_pieces(self, parts: Patches, pieces: Sequence[tuple[Thing, Array]], rng: np.random.Generator) -> Array:
        picture = parts.original.copy()
        for thing, pixels in pieces:
            place = _pixels_of(parts, thing)
            picture[place] = np.resize(pixels, (place.sum(), 3))
        return picture

    def batch(self, inputs: list[Array]) -> Array:
        return np.stack(inputs)

    def shown(self, edited: Array, parts: Patches, things: Sequence[Thing]) -> Array:
        """With a frame just outside the place."""
        from scipy.ndimage import binary_dilation

        place = _pixels_of(parts, sum(things, ()))
        frame = binary_dilation(place, np.ones((3, 3)), max(len(place) // 100, 1)) & ~place
        return np.where(frame[..., None], _FRAME, edited).astype(np.uint8)


def _pixels_of(parts: Patches, names: Thing) -> Array:
    return np.isin(parts.names, names)[parts.places]
