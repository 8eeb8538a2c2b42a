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
_COLOUR_REACH, _OTHER_COLOUR = 40, 25  # in CIELAB units
_SNAPPING_STEPS = 5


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
        slots = _snapped(_cut(strength, _CELLS), lab) if slots is None else slots
        places = np.indices(slots.shape).transpose(1, 2, 0) / slots.shape
        return cls(slots, np.bincount(slots.ravel()) / slots.size, _means(places, slots), _means(lab, slots), strength)

    def likeness(self, reach: float) -> Array:
        """(c, c): near 1 for cells of like colour within `reach`, a share of the picture's side."""
        traits = np.hstack([self.places / reach, self.colours / _COLOUR_REACH])
        return np.exp(-(cdist(traits, traits) ** 1.5))


@dataclass(frozen=True)
class Fills:
    pictures: Array  # (f, H, W, 3) to cover cells with
    chances: Array  # (f,)
    colours: Array  # those of the flat ones


def fills(picture: Array, cells: Cells) -> Fills:
    """A model answers to any one fill in a way of its own. Only what holds across many is the picture's:
    flat colours taken from it, which remove everything, and its large pieces flattened, which keep colour."""
    colours = _means(picture, Grid(side=_DONOR_GRID).patch_map(picture.shape))
    flat = [np.broadcast_to(colour, picture.shape) for colour in colours]
    cuts = (_cut(cells.edge_strength, pieces) for pieces in _FLATTENED_PIECES)
    flattened = [_means(picture, cut)[cut] for cut in cuts]
    chances = np.concatenate([np.full(len(kind), 0.5 / len(kind)) for kind in (flat, flattened)])
    return Fills(np.stack([fill.round().astype(np.uint8) for fill in flat + flattened]), chances, colours)


def _edge_strength(lab: Array) -> Array:
    planes = gaussian_filter(lab.transpose(2, 0, 1), max(lab.shape) / 150, axes=(1, 2))
    strength = np.sqrt(sum(sobel(plane, axis) ** 2 for plane in planes for axis in (0, 1)))
    # Strong edges come to about 1, whatever the picture's contrast.
    return strength / (np.quantile(strength, 0.9) + 1)


def _cut(strength: Array, pieces: int) -> Array:
    # Compactness is a cost per pixel of distance, so it falls as pieces grow.
    compactness = _COMPACTNESS * 14 / np.sqrt(strength.size / pieces)
    return (watershed(strength, pieces, compactness=compactness) - 1).astype(np.int16)


def _snapped(slots: Array, lab: Array) -> Array:
    """A watershed misses a sharp edge by a few pixels. Those go to the cell next door that has their colour."""
    lab = lab.astype(np.float32)
    for _ in range(_SNAPPING_STEPS):
        colours, wider = _means(lab, slots).astype(np.float32), np.pad(slots, 1, "edge")
        offers = np.stack([slots, wider[:-2, 1:-1], wider[2:, 1:-1], wider[1:-1, :-2], wider[1:-1, 2:]])
        at_border = (offers != slots).any(axis=0)
        offers = offers[:, at_border]
        misfits = np.linalg.norm(colours[offers] - lab[at_border], axis=-1)
        misfits[0] -= _OTHER_COLOUR
        slots[at_border] = np.take_along_axis(offers, misfits.argmin(axis=0)[None], axis=0)[0]
        slots = (np.cumsum(np.bincount(slots.ravel()) > 0) - 1).astype(np.int16)[slots]  # a cell may have run empty
    return slots


def _means(planes: Array, slots: Array) -> Array:
    return np.column_stack([region_means(planes[..., channel], slots) for channel in range(planes.shape[-1])])
