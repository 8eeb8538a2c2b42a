"""Telling pairs of regions from what happens on their borders.

A small window across a border sees two regions at once, so even a model that only adds up local
evidence gives neighbours a pair. A few sets are therefore asked again with a band along every border
left in place. No window spans that band, so such a model's pairs vanish.
"""

import numpy as np
from scipy.ndimage import maximum_filter, minimum_filter

from rle_cli.core import Array, Canvas
from rle_cli.methods.rle.pictures.together import covered_scores

CALLS = 16
_WIDTH = 0.036  # as a share of the picture's side
_VANISHED = 0.2  # of the pairs' spread


def sample(canvas: Canvas, regions: Array, present: Array, pictures: Array, fills: Array) -> Array:
    """(CALLS, targets). The band is one more slot. It is taken from the larger region, which misses it least."""
    rows, by_size = _repeated(fills), np.bincount(regions.ravel()).argsort(kind="stable").argsort()[regions]
    slots = np.where(minimum_filter(by_size, _window(regions)) < by_size, present.shape[1], regions)
    with_band = np.column_stack([present[rows], np.ones(len(rows), dtype=bool)])
    return covered_scores(canvas, slots, with_band, pictures, fills[rows])


def is_local(fills: Array, scores: Array, seam_scores: Array) -> bool:
    """The mean of a set's score and its complement's varies only through pairs."""
    cut, held = (values.reshape(-1, 2).mean(axis=1).std() for values in (scores[_repeated(fills)], seam_scores))
    return bool(held < _VANISHED * cut)


def neighbours(regions: Array) -> Array:
    """(n, n) which regions lie within the band's width of each other."""
    n = regions.max() + 1
    widened = (maximum_filter(regions == index, _window(regions)) for index in range(n))
    return np.array([np.bincount(regions[around], minlength=n) > 0 for around in widened])


def _repeated(fills: Array) -> Array:
    return np.flatnonzero(fills == fills[0])[:CALLS]


def _window(regions: Array) -> int:
    return 2 * max(1, round(_WIDTH * max(regions.shape))) + 1
