"""Telling pairs of regions from what happens on their borders.

A small window across a border sees two regions at once, so even a model that only adds up local evidence gives
neighbours a pair. A few of Together's coalitions are therefore scored again, with a band along every border left in
place. No window spans that band, so such a model's pairs vanish.
"""

import numpy as np
from scipy.ndimage import maximum_filter, minimum_filter

from rle_cli.core import Array, Canvas, layouts_of
from rle_cli.methods.rle.pictures.references import References
from rle_cli.methods.rle.pictures.tuning import TUNING


def sample(canvas: Canvas, regions: Array, references: References, coalitions: Array, used: Array) -> Array:
    """(repeats, targets) scores with the band, for some of Together's (m, n) coalitions and their (m,) references."""
    # The band is one more segment. It is taken from the larger of two regions, which misses it least.
    size_ranks = np.bincount(regions.ravel()).argsort(kind="stable").argsort()[regions]
    is_band = minimum_filter(size_ranks, _window(regions)) < size_ranks
    segments = np.where(is_band, coalitions.shape[1], regions)

    rows = _repeated_rows(used)
    with_band = np.column_stack([coalitions[rows], np.ones(len(rows), dtype=bool)])
    score = canvas.segment_scorer(segments, references.pictures)
    return score(layouts_of(with_band, used[rows, None]))


def is_local(used: Array, scores: Array, seam_scores: Array) -> bool:
    """Whether the band takes the pairs away, from Together's (m,) references and scores, and the repeats' scores."""
    return _spread_of_pairs(seam_scores) < TUNING.vanished_share * _spread_of_pairs(scores[_repeated_rows(used)])


def neighbours(regions: Array) -> Array:
    """(n, n) which of the (H, W) regions lie within the band's width of each other."""
    n_regions = regions.max() + 1
    is_near = np.zeros((n_regions, n_regions), dtype=bool)
    for region in range(n_regions):
        widened = maximum_filter(regions == region, _window(regions))
        is_near[region, regions[widened]] = True
    return is_near


def _spread_of_pairs(scores: Array) -> float:
    """The mean of a coalition's score and its complement's varies only through pairs."""
    return float(scores.reshape(-1, 2).mean(axis=1).std())


def _repeated_rows(used: Array) -> Array:
    """Together's first samples under its first reference."""
    return np.flatnonzero(used == used[0])[: TUNING.seam_calls]


def _window(regions: Array) -> int:
    """The side of a filter that extends the band's width each way."""
    width = max(1, round(TUNING.seam_width * max(regions.shape)))
    return 2 * width + 1
