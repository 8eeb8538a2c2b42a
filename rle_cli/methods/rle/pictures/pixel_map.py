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
from rle_cli.stats import correlation

_ROUNDS = 12
# The map has settled when it correlates so well with that of two rounds before. On few calls the prior alone does that.
_SETTLED, _FEWEST_ROUNDS, _FEWEST_CALLS = 0.95, 5, 170
_FIRST_REACH, _LAST_REACH = 0.18, 0.08  # the size of the covered blobs, as a share of the picture's side
_CALLS_TO_LAST_REACH = 300
_FIRST_NOISE, _LAST_NOISE = 2, 1
_COVERED_SHARES = (0.15, 0.6)
_GRID_WEIGHT, _SHUFFLES_FOR_FULL_WEIGHT = 0.4, 550
_LEAST_EVIDENCE = 5  # a log likelihood ratio against a map of zeros


def sample(
    estimates: list[Estimate], canvas: Canvas, cells: Cells, covers: Fills, calls: int, seed: int, settles: bool
) -> tuple[dict[str, Array], Array]:
    """The samples, and the (targets, cells) effects that they give. The targets take turns to steer the rounds.
    With `settles`, the rounds end once they have stopped changing the effects."""
    ask = canvas.asker(cells.slots, covers.pictures)
    n = len(cells.areas)
    grid_maps = [_grid_map(estimate.attributions, canvas.grid, cells) for estimate in estimates]
    with one_thread():
        regressions = [CellRegression(cells, grid_map) for grid_map in grid_maps]
    rng = np.random.default_rng([seed, 0, 1])  # apart from every run's shuffles

    covered, scores = np.zeros((calls, n), dtype=bool), np.zeros((calls, len(estimates)))
    used_fills = rng.choice(len(covers.chances), calls // 2, p=covers.chances).repeat(2).astype(np.int8)
    starts = 2 * np.linspace(0, calls // 2, _ROUNDS + 1).astype(int)
    by_round: list[Array] = []
    for turn, noise in enumerate(np.linspace(_FIRST_NOISE, _LAST_NOISE, _ROUNDS)):
        done, rows = slice(starts[turn + 1]), slice(starts[turn], starts[turn + 1])
        with one_thread():
            reach = np.interp(starts[turn], (0, _CALLS_TO_LAST_REACH), (_FIRST_REACH, _LAST_REACH))
            noise_root = cholesky(cells.likeness(reach) + 1e-6 * np.eye(n))
            priorities = noise * rng.standard_normal(((rows.stop - rows.start) // 2, n)) @ noise_root
            if turn:
                priorities += _evened(by_round[-1][turn % len(estimates)])
        covered[rows] = with_complements(_highest(priorities, rng))
        scores[rows] = ask(layouts_of(~covered[rows], used_fills[rows, None]))
        with one_thread():
            fits = zip(regressions, scores[done].T, strict=True)
            by_round.append(np.array([own.effects(covered[done], used_fills[done], column)[0] for own, column in fits]))
        if settles and _has_settled(by_round, done.stop):
            break

    # The fewer the shuffles, the less the grid has to add.
    weight = _GRID_WEIGHT * min(len(estimates[0].samples["layouts"]) / _SHUFFLES_FOR_FULL_WEIGHT, 1)
    samples = {
        "cells": cells.slots,
        "covered": covered[done],
        "fills": used_fills[done],
        "covered_scores": scores[done],
    }
    return samples | {"grid_weight": np.array(weight)}, by_round[-1]


def _has_settled(by_round: list[Array], calls: int) -> bool:
    if len(by_round) < _FEWEST_ROUNDS or calls < _FEWEST_CALLS:
        return False
    return all((correlation(*both) or 0) > _SETTLED for both in zip(by_round[-1], by_round[-3], strict=True))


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
