"""Places in a picture. One is taken out by filling it with the mean colour, and put in from another picture."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from typing_extensions import override

from rle_cli.audit.editor import Attribution, Editor, Feature, Features
from rle_cli.audit.naming import parts_named
from rle_cli.core import Array, Grid, edited, region_means
from rle_cli.errors import UsageError
from rle_cli.modalities.image.patches import Patches
from rle_cli.results.findings import FindingKind
from rle_cli.results.result import Result

_MAD_TO_SD = 1.4826  # for normal noise, the standard deviation over the median absolute deviation
_FRAME_COLOUR = (255, 140, 0)


@dataclass(frozen=True)
class Place(Feature):
    """A patch of the grid, such as r1c7, with those beside it that lead in the same pictures."""

    beside: tuple[str, ...] = ()

    @property
    @override
    def kind(self) -> FindingKind:
        return "place"

    @property
    @override
    def members(self) -> tuple[str, ...]:
        return (self.name, *self.beside)

    @override
    def neighbours(self) -> list[Feature]:
        row, column = map(int, re.findall(r"\d+", self.name))
        steps = itertools.product((-1, 0, 1), repeat=2)
        return [Place(f"r{row + down}c{column + right}") for down, right in steps if down or right]

    @override
    def joined(self, neighbours: Sequence[Feature]) -> "Place":
        return Place(self.name, tuple(neighbour.name for neighbour in neighbours))

    def mask(self, parts: Patches) -> Array:
        """(H, W) whether each pixel is in the place."""
        return np.isin(parts.names, self.members)[parts.places]


class ImageEditor(Editor):
    """An edited input is an (H, W, 3) picture, and a value the (pixels, 3) colours of a place."""

    leading_share = 0.5
    needs_agreeing_donors = True

    def attributions(self, result: Result) -> Iterator[Attribution]:
        """A map has no errors, so a patch is measured against the median and the spread of the picture's others."""
        grid = result.explanation.input.geometry
        if not isinstance(grid, Grid):
            return
        heatmap = np.asarray(result.heatmap)
        effects = region_means(heatmap, grid.patch_map(heatmap.shape))
        effects -= np.median(effects)
        spread = _MAD_TO_SD * float(np.median(np.abs(effects)))
        for name, effect in zip(result.explanation.parts, effects.tolist(), strict=True):
            yield Attribution((Place(name),), effect, spread)

    @override
    def features_named(self, name: str, parts: Patches) -> list[Features]:
        named = parts_named(name, parts.names)
        if not named:
            raise UsageError(f"is no patch of the grid, which goes from {parts.names[0]} to {parts.names[-1]}")
        return [tuple(map(Place, names)) for names in named]

    @override
    def value(self, parts: Patches, feature: Place) -> Array:
        return parts.original[feature.mask(parts)]

    @override
    def without(self, parts: Patches, features: Sequence[Place]) -> Array:
        return edited(parts.original, ~_joint_mask(parts, features))

    @override
    def with_values(self, parts: Patches, values: Mapping[Place, Array], rng: np.random.Generator) -> Array:
        picture = parts.original.copy()
        for place, pixels in values.items():
            mask = place.mask(parts)
            picture[mask] = np.resize(pixels, (mask.sum(), 3))
        return picture

    @override
    def is_unchanged(self, edited: Array, parts: Patches) -> bool:
        return np.array_equal(edited, parts.original)

    @override
    def batch(self, inputs: list[Array]) -> Array:
        return np.stack(inputs)

    def shown(self, edited: Array, parts: Patches, features: Sequence[Place]) -> Array:
        """With a frame just outside the place."""
        from scipy.ndimage import binary_dilation

        mask = _joint_mask(parts, features)
        width = max(len(mask) // 100, 1)
        frame = binary_dilation(mask, np.ones((3, 3)), width) & ~mask
        return np.where(frame[..., None], _FRAME_COLOUR, edited).astype(np.uint8)


def _joint_mask(parts: Patches, places: Sequence[Place]) -> Array:
    """(H, W) whether each pixel is in any of the places."""
    return np.any([place.mask(parts) for place in places], axis=0)
