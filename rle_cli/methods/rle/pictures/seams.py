"""Telling pairs of regions from what happens on their borders.

A small window across a border sees two regions at once, so even a model that only adds up local evidence gives
neighbours a pair. A few of the regions' coalitions are therefore scored again, with a band along every border left in
place. No window spans that band, so such a model's pairs vanish.
"""

import numpy as np
from scipy.ndimage import find_objects, maximum_filter, minimum_filter

from rle_cli.core import Array, Canvas, layouts_of
from rle_cli.estimators.coalitions import with_complements
from rle_cli.methods.rle.pictures.masks import Masks
from rle_cli.methods.rle.pictures.references import MEAN, References
from rle_cli.methods.rle.pictures.tuning import TUNING


def repeated_rows(masks: Masks) -> Array:
    """Of the regions' masks under the first fill, those whose pairs do least and most: the band has most to take."""
    rows = np.flatnonzero(masks.of_regions & (masks.fills == MEAN))
    evens = masks.scores[rows].mean(axis=1).reshape(len(rows), -1)
    ranked = rows[np.argsort(evens[:, 0], kind="stable")]
    n_at_each_end = min(TUNING.seam_masks, len(rows)) // 2
    return np.concatenate([ranked[:n_at_each_end], ranked[len(ranked) - n_at_each_end :]])


def sample(canvas: Canvas, regions: Array, references: References, coalitions: Array) -> Array:
    """(m, 2, targets) the scores with the band, for (m, n) coalitions of the (H, W) regions and their complements."""
    # The band is one more segment. It is taken from the larger of two regions, which misses it least.
    size_ranks = np.bincount(regions.ravel()).argsort(kind="stable").argsort().astype(np.int16)[regions]
    is_band = minimum_filter(size_ranks, _window(regions)) < size_ranks
    segments = np.where(is_band, coalitions.shape[1], regions)

    both = with_complements(coalitions)
    with_band = np.column_stack([both, np.ones(len(both), dtype=bool)])
    scores = canvas.segment_scorer(segments, references.pictures)(layouts_of(with_band, MEAN))
    return scores.reshape(len(coalitions), 2, -1)


def is_local(scores: Array, seam_scores: Array) -> bool:
    """Whether the band takes the pairs away, from the (m, 2) scores without it and with it.

    The mean of a coalition's score and its complement's varies only through pairs.
    """
    return bool(seam_scores.mean(axis=1).std() < TUNING.vanished_share * scores.mean(axis=1).std())


def neighbours(regions: Array) -> Array:
    """(n, n) which of the (H, W) regions lie within the band's width of each other."""
    n_regions = regions.max() + 1
    is_near = np.zeros((n_regions, n_regions), dtype=bool)
    window = _window(regions)
    for region, box in enumerate(find_objects(regions + 1)):
        around = regions[tuple(slice(max(side.start - window, 0), side.stop + window) for side in box)]
        is_near[region, around[maximum_filter(around == region, window)]] = True
    return is_near


def _window(regions: Array) -> int:
    """The side of a filter that extends the band's width each way."""
    width = max(1, round(TUNING.seam_width * np.sqrt(regions.size)))
    return 2 * width + 1
