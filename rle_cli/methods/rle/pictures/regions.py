"""A few connected regions that follow a picture's edges, chosen by its map."""

import numpy as np
from scipy.ndimage import distance_transform_edt, label

from rle_cli.core import Array
from rle_cli.methods.rle.pictures.superpixel_effects import standardised
from rle_cli.methods.rle.pictures.superpixels import Superpixels
from rle_cli.methods.rle.pictures.tuning import TUNING


def choose_regions(superpixels: Superpixels, effects: Array, n_regions: int) -> Array:
    """(H, W) each pixel's region, from (targets, c) effects: the weightiest segments in order, and last the rest."""
    # A map's zero is its mean. Most of a picture is idle, so the median is nearer to "no effect".
    effects = np.stack([standardised(target_effects) for target_effects in effects])
    effects -= np.median(effects, axis=1, keepdims=True)
    importance = np.maximum(effects, -effects / 2).sum(axis=0)  # evidence against a target counts half

    cap = TUNING.importance_cap
    features = np.column_stack(
        [
            superpixels.colours / TUNING.merge_colour_unit,
            superpixels.centres / TUNING.merge_distance_unit,
            effects.T.clip(-cap, cap),
        ]
    )
    weights = superpixels.areas * (TUNING.idle_weight + np.minimum(importance / importance.mean(), cap))
    segments = _ward_segments(features, weights, touching(superpixels.labels))

    segment_importance = np.bincount(segments, superpixels.areas * importance)
    ranks = np.argsort(np.argsort(-segment_importance, kind="stable"))
    region_of_superpixel = np.minimum(ranks, n_regions)[segments]
    return _without_strays(region_of_superpixel[superpixels.labels]).astype(np.int16)


def touching(labels: Array) -> Array:
    """(k, k) which of the k pieces of an (H, W) cut share a border."""
    n_pieces = labels.max() + 1
    borders = np.zeros((n_pieces, n_pieces), dtype=bool)
    borders[labels[:-1], labels[1:]] = True
    borders[labels[:, :-1], labels[:, 1:]] = True
    np.fill_diagonal(borders, False)
    return borders | borders.T


def _ward_segments(features: Array, weights: Array, neighbours: Array) -> Array:
    """(c,) each superpixel's segment, from (c, k) features, (c,) weights and (c, c) neighbours, which it uses up.

    Ward's method merges the neighbours i and j of the least cost wᵢwⱼ / (wᵢ + wⱼ) · |fᵢ − fⱼ|². The weights keep the
    cut finest where the picture matters.
    """
    segments = np.arange(len(features))
    for _ in range(len(features) - TUNING.n_segments):
        first, second = np.nonzero(np.triu(neighbours, 1))
        squared_distances = ((features[first] - features[second]) ** 2).sum(axis=1)
        cheapest = np.argmin(squared_distances / (1 / weights[first] + 1 / weights[second]))
        kept = first[cheapest]
        merged = second[cheapest]
        features[kept] = np.average(features[[kept, merged]], axis=0, weights=weights[[kept, merged]])
        weights[kept] += weights[merged]
        neighbours[kept] = neighbours[:, kept] = neighbours[kept] | neighbours[merged]
        neighbours[merged] = neighbours[:, merged] = False
        segments[segments == merged] = kept
    return np.unique(segments, return_inverse=True)[1]


def _without_strays(regions: Array) -> Array:
    """(H, W) each region in one piece, and the rest without crumbs. Stray pixels go to the nearest region."""
    rest = regions.max()
    is_stray = np.zeros(regions.shape, dtype=bool)
    for region in range(rest + 1):
        pieces, _ = label(regions == region)  # 0 is outside the region
        sizes = np.bincount(pieces.ravel())
        smallest_kept = sizes[1:].max()
        if region == rest:
            smallest_kept = min(smallest_kept, TUNING.smallest_crumb * regions.size)
        is_stray |= (pieces > 0) & (sizes[pieces] < smallest_kept)
    nearest = distance_transform_edt(is_stray, return_distances=False, return_indices=True)
    return regions[tuple(nearest)]
