"""rle's map of a picture, finer than the grid.

Sets of cells are covered in rounds. Each set comes with its complement, and later rounds draw their
borders closer to what has mattered so far, so the calls go to the order of the cells that count.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import cholesky
from scipy.ndimage import gaussian_filter
from scipy.special import ndtri

from rle_cli.core import Array, Canvas, Estimate, Grid, layouts_of, region_means
from rle_cli.methods.one_thread import one_thread
from rle_cli.methods.removal.sampling import with_complements
from rle_cli.methods.rle.pictures.cell_effects import CellRegression, standardised
from rle_cli.methods.rle.pictures.cells import Cells, Fills

_ROUNDS = 12
_FIRST_REACH, _LAST_REACH = 0.18, 0.08  # the size of the covered blobs, as a share of the picture's side
_CALLS_TO_LAST_REACH = 300
_FIRST_NOISE, _LAST_NOISE = 2, 1
_COVERED_SHARES = (0.15, 0.6)
_GRID_WEIGHT, _SHUFFLES_FOR_FULL_WEIGHT = 0.4, 550
_LEAST_EVIDENCE = 5  # a log likelihood ratio against a map of zeros


def sample(
    estimates: list[Estimate], canvas: Canvas, cells: Cells, covers: Fills, calls: int, seed: int
) -> tuple[dict[str, Array], Array]:
    """The samples, and the (targets, cells) effects that they give. The targets take turns to steer the rounds."""
    ask = canvas.asker(cells.slots, covers.pictures)
    n = len(cells.areas)
    grid_maps = [_grid_map(estimate.attributions, canvas.grid, cells) for estimate in estimates]
    with one_thread():
        regressions = [CellRegression(cells, grid_map) for grid_map in grid_maps]
    rng = np.random.default_rng([seed, 0, 1])  # apart from every run's shuffles

    covered, scores = np.zeros((calls, n), dtype=bool), np.zeros((calls, len(estimates)))
    used_fills = rng.choice(len(covers.chances), calls // 2, p=covers.chances).repeat(2).astype(np.int8)
    starts = 2 * np.linspace(0, calls // 2, _ROUNDS + 1).astype(int)
    for turn, noise in enumerate(np.linspace(_FIRST_NOISE, _LAST_NOISE, _ROUNDS)):
        done, rows, target = slice(starts[turn]), slice(starts[turn], starts[turn + 1]), turn % len(estimates)
        with one_thread():
            reach = np.interp(starts[turn], (0, _CALLS_TO_LAST_REACH), (_FIRST_REACH, _LAST_REACH))
            noise_root = cholesky(cells.likeness(reach) + 1e-6 * np.eye(n))
            priorities = noise * rng.standard_normal(((rows.stop - rows.start) // 2, n)) @ noise_root
            if turn:
                so_far = regressions[target].effects(covered[done], used_fills[done], scores[done, target])[0]
                priorities += _evened(so_far)
        covered[rows] = with_complements(_highest(priorities, rng))
        scores[rows] = ask(layouts_of(~covered[rows], used_fills[rows, None]))

    with one_thread():
        effects = [
            own.effects(covered, used_fills, column)[0] for own, column in zip(regressions, scores.T, strict=True)
        ]
    # The fewer the shuffles, the less the grid has to add.
    weight = _GRID_WEIGHT * min(len(estimates[0].samples["layouts"]) / _SHUFFLES_FOR_FULL_WEIGHT, 1)
    samples = {"cells": cells.slots, "covered": covered, "fills": used_fills, "covered_scores": scores}
    return samples | {"grid_weight": np.array(weight)}, np.array(effects)


def mapped(estimate: Estimate, grid: Grid, cells: Cells) -> Estimate:
    """With its map, which is in the attributions' unit for an area of one patch, and has their mean."""
    samples, grid_map = estimate.samples, _grid_map(estimate.attributions, grid, cells)
    # Samples of revision 1 have no weight, and are fitted as they were then.
    effects, evidence = CellRegression(cells, grid_map).effects(*_coverings(samples, cells), "grid_weight" in samples)
    fine, weight = effects[cells.slots] / grid.n, samples.get("grid_weight", _GRID_WEIGHT)
    if not fine.any():
        return estimate
    blend = (fine + weight * fine.std() * standardised(grid_map)) / (1 + weight)
    return replace(estimate, heatmap=blend + estimate.attributions.mean(), map_stands_out=evidence > _LEAST_EVIDENCE)


def _coverings(samples: dict[str, Array], cells: Cells) -> tuple[Array, Array, Array]:
    """What was covered, with what, and the scores. The regions' sets cover cells too."""
    own = samples["covered"], samples["fills"], samples["covered_scores"]
    if "regions" not in samples:
        return own
    present = samples["present"]
    shares = [region_means(samples["regions"] == index, cells.slots) for index in range(present.shape[1])]
    more = ~present @ np.array(shares), samples["region_fills"], samples["region_scores"]
    covered, fills, scores = (np.concatenate(both) for both in zip(own, more, strict=True))
    return covered, fills, scores


def _grid_map(attributions: Array, grid: Grid, cells: Cells) -> Array:
    shape = cells.slots.shape
    return gaussian_filter(attributions[grid.patch_map(shape)], [0.3 * length / grid.side for length in shape])


def _evened(effects: Array) -> Array:
    """Halfway to normal ranks, so that a few strong cells do not hide the order of the rest."""
    if not effects.any():
        return effects
    return standardised(standardised(effects) + ndtri((effects.argsort().argsort() + 0.5) / len(effects)))


def _highest(priorities: Array, rng: np.random.Generator) -> Array:
    count, n = priorities.shape
    return (-priorities).argsort().argsort() < n * rng.uniform(*_COVERED_SHARES, (count, 1))
