"""From one target's samples to its map, regions and pairs. No model is called here, so a refit gives the same numbers.

Beside the grid's own, the samples are those of samples.npz. A step that did not run has no keys.

- The map: `cells`, the (H, W) superpixels; `covered`, (m, c) masks; `fills`, their references; `covered_scores`;
  and `grid_weight`.
- Together: `regions`, (H, W); `present`, (m, n) coalitions; `region_fills`, their references; and `region_scores`.
- Seams: `seam_scores`.
- Arrangement: `moved`, (pairs, 2), and `moved_scores`, (pairs, trials, 4).
"""

from dataclasses import replace

import numpy as np

from rle_cli.core import Estimate, Grid
from rle_cli.estimators.one_thread import one_thread
from rle_cli.methods.rle.pictures import arrangement, seams, together
from rle_cli.methods.rle.pictures.heatmap import with_heatmap
from rle_cli.methods.rle.pictures.superpixels import Superpixels


@one_thread()
def refined(estimate: Estimate, grid: Grid, superpixels: Superpixels) -> Estimate:
    """The grid's estimate, with all that its further samples give."""
    estimate = with_heatmap(estimate, grid, superpixels)
    samples = estimate.samples
    if "regions" not in samples:
        return estimate
    fit = together.fit(samples["regions"], samples["present"], samples["region_fills"], samples["region_scores"])
    pairs = fit.pairs
    smallest_arrangement = pairs.smallest
    if seams.is_local(samples["region_fills"], samples["region_scores"], samples["seam_scores"]):
        # Neighbours' pairs are then only their borders, and an arrangement has to dwarf what the other borders do.
        are_neighbours = seams.neighbours(samples["regions"])[pairs.members[:, 0], pairs.members[:, 1]]
        pairs = replace(pairs, smallest=np.where(are_neighbours, np.inf, pairs.smallest))
        second_largest_pair = np.sort(np.abs(pairs.values))[-2]
        smallest_arrangement = max(np.abs(fit.regions.effects).max(), 2 * second_largest_pair)

    families = [*estimate.interactions, pairs]
    if "moved" in samples:
        families.append(arrangement.fit(samples["moved"], samples["moved_scores"], smallest_arrangement))
    return replace(estimate, regions=fit.regions, interactions=tuple(families))
