"""A few connected regions that follow a picture's edges, chosen by its map."""

import numpy as np
from scipy.ndimage import distance_transform_edt, label

from rle_cli.core import Array
from rle_cli.methods.rle.pictures.cell_effects import standardised
from rle_cli.methods.rle.pictures.cells import Cells

_SEGMENTS = 12
_COLOUR_UNIT, _PLACE_UNIT = 25, 0.15  # in CIELAB units, and as a share of the picture's side
_IDLE_WEIGHT = 0.3  # of a cell that does not matter, beside 1 for a cell of mean importance
_CAP = 2.5
_CRUMB = 0.003  # of the picture


def choose_regions(cells: Cells, effects: Array, count: int) -> Array:
    """(H, W) each pixel's region: the `count` weightiest segments, then the rest. `effects` is (targets, cells)."""
    # A map's zero is its mean. Most of a picture is idle, so the median is nearer to "no effect".
    effects = np.stack([standardised(row) - np.median(standardised(row)) for row in effects])
    importance = np.maximum(effects, -effects / 2).sum(axis=0)  # evidence against the class counts half
    # Both are capped, or one small thing that decides everything would be cut into slivers.
    traits = np.column_stack([cells.colours / _COLOUR_UNIT, cells.places / _PLACE_UNIT, effects.T.clip(-_CAP, _CAP)])
    weights = cells.areas * (_IDLE_WEIGHT + np.minimum(importance / importance.mean(), _CAP))
    segments = _ward(traits, weights, touching(cells.slots))
    ranks = np.argsort(np.argsort(-np.bincount(segments, cells.areas * importance), kind="stable"))
    return _tidied(np.minimum(ranks, count)[segments][cells.slots]).astype(np.int16)


def touching(slots: Array) -> Array:
    """(n, n) which slots share a border."""
    borders = np.zeros((slots.max() + 1,) * 2, dtype=bool)
    borders[slots[:-1], slots[1:]] = borders[slots[:, :-1], slots[:, 1:]] = True
    return (borders | borders.T) & ~np.eye(len(borders), dtype=bool)


def _tidied(regions: Array) -> Array:
    """Each lettered region in one piece. Stray pixels go to the nearest region."""
    stray = np.zeros(regions.shape, dtype=bool)
    for index in range(regions.max() + 1):
        pieces = label(regions == index)[0]
        sizes = np.bincount(pieces.ravel())
        least = sizes[1:].max() if index < regions.max() else min(sizes[1:].max(), _CRUMB * regions.size)
        stray |= (pieces > 0) & (sizes[pieces] < least)
    return regions[tuple(distance_transform_edt(stray, return_distances=False, return_indices=True))]


def _ward(traits: Array, weights: Array, neighbours: Array) -> Array:
    """Ward's merging of neighbours, with weights so that the cut is finest where the picture matters.
    Merging i and j costs wᵢwⱼ / (wᵢ + wⱼ) · |tᵢ − tⱼ|²."""
    labels = np.arange(len(traits))
    for _ in range(len(traits) - _SEGMENTS):
        a, b = np.nonzero(np.triu(neighbours, 1))
        best = np.argmin(((traits[a] - traits[b]) ** 2).sum(axis=1) / (1 / weights[a] + 1 / weights[b]))
        i, j = a[best], b[best]
        traits[i] = np.average(traits[[i, j]], axis=0, weights=weights[[i, j]])
        weights[i] += weights[j]
        neighbours[i] = neighbours[:, i] = neighbours[i] | neighbours[j]
        neighbours[j] = neighbours[:, j] = False
        labels[labels == j] = i
    return np.unique(labels, return_inverse=True)[1]
