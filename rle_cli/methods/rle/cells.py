"""A picture cut into small cells that follow its edges, and what covers them."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter, sobel
from scipy.spatial.distance import cdist
from skimage.color import rgb2lab
from skimage.segmentation import watershed

from rle_cli.core import Array, Grid, region_means

_CELLS = 256
_COMPACTNESS = 0.06
_DONOR_GRID = 3
_FLATTENED_PIECES = (6, 12, 25, 42)
_COLOUR_REACH = 40  # in CIELAB units


@dataclass(frozen=True)
class Cells:
    slots: Array  # (H, W): each pixel's cell
    areas: Array  # (c,) shares of the picture
    places: Array  # (c, 2) centres, from 0 to 1
    colours: Array  # (c, 3) CIELAB
    edge_strength: Array  # (H, W)

    @classmethod
    def of(cls, picture: Array, slots: Array | None = None) -> "Cells":
        """`slots` gives a stored cut."""
        lab = rgb2lab(picture)
        strength = _edge_strength(lab)
        slots = _cut(strength, _CELLS) if slots is None else slots
        places = np.indices(slots.shape).transpose(1, 2, 0) / slots.shape
        return cls(slots, np.bincount(slots.ravel()) / slots.size, _means(places, slots), _means(lab, slots), strength)

    def likeness(self, reach: float) -> Array:
        """(c, c): near 1 for cells of like colour within `reach`, a share of the picture's side."""
        traits = np.hstack([self.places / reach, self.colours / _COLOUR_REACH])
        return np.exp(-(cdist(traits, traits) ** 1.5))


def fills(picture: Array, cells: Cells) -> tuple[Array, Array]:
    """(f, H, W, 3) pictures to cover cells with, and the chance of each.

    A model answers to any one fill in a way of its own. Only what holds across many is the picture's:
    flat colours taken from it, which remove everything, and its large pieces flattened, which keep colour.
    """
    colours = _means(picture, Grid(side=_DONOR_GRID).patch_map(picture.shape))
    flat = [np.broadcast_to(colour, picture.shape) for colour in colours]
    cuts = (_cut(cells.edge_strength, pieces) for pieces in _FLATTENED_PIECES)
    flattened = [_means(picture, cut)[cut] for cut in cuts]
    chances = np.concatenate([np.full(len(kind), 0.5 / len(kind)) for kind in (flat, flattened)])
    return np.stack([fill.round().astype(np.uint8) for fill in flat + flattened]), chances


def _edge_strength(lab: Array) -> Array:
    planes = gaussian_filter(lab.transpose(2, 0, 1), max(lab.shape) / 150, axes=(1, 2))
    strength = np.sqrt(sum(sobel(plane, axis) ** 2 for plane in planes for axis in (0, 1)))
    # Strong edges come to about 1, whatever the picture's contrast.
    return strength / (np.quantile(strength, 0.9) + 1)


def _cut(strength: Array, pieces: int) -> Array:
    # Compactness is a cost per pixel of distance, so it falls as pieces grow.
    compactness = _COMPACTNESS * 14 / np.sqrt(strength.size / pieces)
    return (watershed(strength, pieces, compactness=compactness) - 1).astype(np.int16)


def _means(planes: Array, slots: Array) -> Array:
    return np.column_stack([region_means(planes[..., channel], slots) for channel in range(planes.shape[-1])])
