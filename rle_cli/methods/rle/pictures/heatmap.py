"""The heat map: the superpixels' effects, blended with the grid's attributions."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter

from rle_cli.core import Array, Estimate, Grid, region_means
from rle_cli.methods.rle.pictures.superpixel_effects import SuperpixelRegression, standardised
from rle_cli.methods.rle.pictures.superpixels import Superpixels
from rle_cli.methods.rle.pictures.tuning import TUNING


def smoothed_grid(attributions: Array, grid: Grid, shape: tuple[int, ...]) -> Array:
    """(H, W) the patches' (n,) attributions as a blurred picture of that shape."""
    blur = [TUNING.grid_blur * length / grid.side for length in shape]
    return gaussian_filter(attributions[grid.patch_map(shape)], blur)


def grid_weight(n_shuffles: int) -> float:
    """The weight of the grid's attributions in the blend, beside 1 for the superpixels."""
    return TUNING.grid_weight * min(n_shuffles / TUNING.shuffles_for_full_weight, 1)


def with_heatmap(estimate: Estimate, grid: Grid, superpixels: Superpixels) -> Estimate:
    """The estimate with its map, which is in the attributions' unit for an area of one patch, and has their mean."""
    grid_map = smoothed_grid(estimate.attributions, grid, superpixels.labels.shape)
    regression = SuperpixelRegression(superpixels, grid_map)
    effects, evidence = regression.effects(*_masks(estimate.samples, superpixels))
    fine_map = effects[superpixels.labels] / grid.n
    if not fine_map.any():
        return estimate
    weight = estimate.samples["grid_weight"]
    blend = (fine_map + weight * fine_map.std() * standardised(grid_map)) / (1 + weight)
    heatmap = blend + estimate.attributions.mean()
    return replace(estimate, heatmap=heatmap, map_stands_out=evidence > TUNING.least_evidence)


def _masks(samples: dict[str, Array], superpixels: Superpixels) -> tuple[Array, Array, Array]:
    """(m, c) masks, (m,) references and (m,) scores: the map's own, and Together's, which mask superpixels too."""
    if "regions" not in samples:
        return samples["covered"], samples["fills"], samples["covered_scores"]
    coalitions = samples["present"]
    # (regions, c) the share of each superpixel that lies in each region
    overlaps = [region_means(samples["regions"] == region, superpixels.labels) for region in range(coalitions.shape[1])]
    return (
        np.concatenate([samples["covered"], ~coalitions @ np.array(overlaps)]),
        np.concatenate([samples["fills"], samples["region_fills"]]),
        np.concatenate([samples["covered_scores"], samples["region_scores"]]),
    )
