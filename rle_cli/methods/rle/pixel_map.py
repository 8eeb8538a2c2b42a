"""rle's map of a picture, finer than the grid.

Sets of cells are covered in rounds. Each set comes with its complement, and later rounds draw their
borders closer to what has mattered so far, so the calls go to the order of the cells that count.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import cholesky
from scipy.ndimage import gaussian_filter
from scipy.special import ndtri

from rle_cli.core import LAYOUT_TYPE, Array, Canvas, Estimate, Grid, untouched_layout
from rle_cli.methods.one_thread import one_thread
from rle_cli.methods.rle.cell_effects import CellRegression, standardised
from rle_cli.methods.rle.cells import Cells, fills

_FEWEST_CALLS = 60
_MOST_CALLS = 1500  # the map has stopped improving by then
_SHUFFLES_A_PATCH = 3
_ROUNDS = 12
_NOISE_REACH = 0.08
_FIRST_NOISE, _LAST_NOISE = 2, 1
_COVERED_SHARES = (0.15, 0.6)
_GRID_WEIGHT = 0.4


def calls_for_map(budget: int, share: float, patches: int) -> int:
    """The map's part of a budget. The grid's shuffles get what they need first."""
    calls = min(round(share * budget), budget - _SHUFFLES_A_PATCH * patches, _MOST_CALLS)
    return calls - calls % 2 if calls >= _FEWEST_CALLS else 0


def refine(estimates: list[Estimate], canvas: Canvas, calls: int, seed: int) -> list[Estimate]:
    """The grid's estimates, one a target, with their maps. The targets take turns to steer the rounds."""
    cells = Cells.of(canvas.picture)
    pictures, chances = fills(canvas.picture, cells)
    ask = canvas.asker(cells.slots, pictures)
    n = len(cells.areas)
    grid_maps = [_grid_map(estimate.attributions, canvas.grid, cells) for estimate in estimates]
    with one_thread():
        regressions = [CellRegression(cells, grid_map) for grid_map in grid_maps]
        noise_root = cholesky(cells.likeness(_NOISE_REACH) + 1e-6 * np.eye(n))
    rng = np.random.default_rng([seed, 0, 1])  # apart from every run's shuffles

    covered, scores = np.zeros((calls, n), dtype=bool), np.zeros((calls, len(estimates)))
    used_fills = rng.choice(len(pictures), calls // 2, p=chances).repeat(2).astype(np.int8)
    starts = 2 * np.linspace(0, calls // 2, _ROUNDS + 1).astype(int)
    for turn, noise in enumerate(np.linspace(_FIRST_NOISE, _LAST_NOISE, _ROUNDS)):
        done, rows, target = slice(starts[turn]), slice(starts[turn], starts[turn + 1]), turn % len(estimates)
        with one_thread():
            priorities = noise * rng.standard_normal(((rows.stop - rows.start) // 2, n)) @ noise_root
            if turn:
                so_far = regressions[target].effects(covered[done], used_fills[done], scores[done, target])
                priorities += _evened(so_far)
        covered[rows] = _with_complements(priorities, rng)
        scores[rows] = ask(
            np.where(covered[rows], -1 - used_fills[rows, None], untouched_layout(n)).astype(LAYOUT_TYPE)
        )

    sampled = {"cells": cells.slots, "covered": covered, "fills": used_fills}
    return [
        _mapped(replace(estimate, samples=estimate.samples | sampled | {"covered_scores": column}), canvas.grid, cells)
        for estimate, column in zip(estimates, scores.T, strict=True)
    ]


def refit(estimate: Estimate, grid: Grid, picture: Array) -> Estimate:
    """The map again from an estimate's samples, if they hold one."""
    cells = estimate.samples.get("cells")
    return estimate if cells is None else _mapped(estimate, grid, Cells.of(picture, cells))


@one_thread()
def _mapped(estimate: Estimate, grid: Grid, cells: Cells) -> Estimate:
    """The map is in the attributions' unit for an area of one patch, and has their mean."""
    samples, grid_map = estimate.samples, _grid_map(estimate.attributions, grid, cells)
    effects = CellRegression(cells, grid_map).effects(samples["covered"], samples["fills"], samples["covered_scores"])
    fine = effects[cells.slots] / len(estimate.attributions)
    if not fine.any():
        return estimate
    blend = (fine + _GRID_WEIGHT * fine.std() * standardised(grid_map)) / (1 + _GRID_WEIGHT)
    return replace(estimate, heatmap=blend + estimate.attributions.mean())


def _grid_map(attributions: Array, grid: Grid, cells: Cells) -> Array:
    shape = cells.slots.shape
    return gaussian_filter(attributions[grid.patch_map(shape)], [0.3 * length / grid.side for length in shape])


def _evened(effects: Array) -> Array:
    """Halfway to normal ranks, so that a few strong cells do not hide the order of the rest."""
    if not effects.any():
        return effects
    return standardised(standardised(effects) + ndtri((effects.argsort().argsort() + 0.5) / len(effects)))


def _with_complements(priorities: Array, rng: np.random.Generator) -> Array:
    count, n = priorities.shape
    highest = (-priorities).argsort().argsort() < n * rng.uniform(*_COVERED_SHARES, (count, 1))
    return np.stack([highest, ~highest], axis=1).reshape(-1, n)
