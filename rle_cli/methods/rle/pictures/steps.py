"""The steps in their order: the grid's shuffles, the map, the tests of regions, the fit, and checks."""

from dataclasses import replace

import numpy as np

from rle_cli.core import Array, Canvas, Check, Estimate, Game, Grid, Prediction, edited
from rle_cli.estimators import streams
from rle_cli.estimators.enumeration import numbered_coalitions
from rle_cli.methods.checks.search import FEWEST_CALLS, find_checks
from rle_cli.methods.rle.grid import steps as grid_steps
from rle_cli.methods.rle.pictures import arrangement, seams, together
from rle_cli.methods.rle.pictures.budget import Split
from rle_cli.methods.rle.pictures.fit import refined
from rle_cli.methods.rle.pictures.heatmap import grid_weight, smoothed_grid
from rle_cli.methods.rle.pictures.map_sampling import MapSampler
from rle_cli.methods.rle.pictures.references import References
from rle_cli.methods.rle.pictures.regions import choose_regions
from rle_cli.methods.rle.pictures.superpixels import Superpixels
from rle_cli.methods.rle.pictures.tuning import TUNING

Samples = dict[str, Array]  # `fit.py` lists the keys


def explain(game: Game) -> list[Estimate]:
    """One estimate for each target. All targets share the same calls and the same regions."""
    canvas = game.canvas
    assert canvas
    split = Split.of(game.budget, game.refine, game.runs)
    estimates = grid_steps.explain(replace(game, budget=game.budget - split.total))
    n_shuffles = len(estimates[0].samples["layouts"])
    if game.tolerance:  # if that ended the shuffles early, the other steps keep their proportion to them
        shrunk_budget = round((n_shuffles + game.runs) / (1 - game.refine))
        split = Split.of(min(shrunk_budget, game.budget), game.refine, game.runs)
    if not split.map:
        return estimates

    superpixels = Superpixels.of(canvas.picture)
    references = References.of(canvas.picture, superpixels.edge_strength)
    grid_maps = [smoothed_grid(one.attributions, canvas.grid, superpixels.labels.shape) for one in estimates]
    sampler = MapSampler(canvas, superpixels, references, grid_maps, split.map, streams.MAP_MASKS.generator(game.seed))
    samples, effects = sampler.run(game.may_stop_early)
    samples["grid_weight"] = np.array(grid_weight(n_shuffles))

    if split.together and effects.any():
        regions = choose_regions(superpixels, effects, split.n_regions)
        samples |= _test_regions(game, canvas, regions, references, split)

    finished = []
    for target, estimate in enumerate(estimates):
        estimate = replace(estimate, samples=estimate.samples | _for_target(samples, target))
        estimate = refined(estimate, canvas.grid, superpixels)
        checks = _checks(canvas, estimate, target, split.checks // len(estimates))
        finished.append(replace(estimate, checks=checks))
    return finished


def refit(samples: Samples, grid: Grid, picture: Array) -> Estimate:
    """One target's estimate from its stored samples and the (H, W, 3) picture."""
    estimate = grid_steps.fit(samples, grid)
    if "cells" not in samples:
        return estimate
    return refined(estimate, grid, Superpixels.of(picture, samples["cells"]))


def _test_regions(game: Game, canvas: Canvas, regions: Array, references: References, split: Split) -> Samples:
    """The samples of Together, the seams and the arrangement, for (H, W) regions."""
    rng = streams.REGION_TESTS.generator(game.seed)
    samples, fits = together.sample(canvas, regions, references, split.together, game.may_stop_early, rng)
    samples["seam_scores"] = seams.sample(canvas, regions, references, samples["present"], samples["region_fills"])
    calls = split.arrangement - TUNING.seam_calls
    return samples | arrangement.sample(canvas, fits, references.flat_colours, calls, rng)


def _for_target(samples: Samples, target: int) -> Samples:
    """One target's samples. Until now, every array of scores has had the targets as its last axis."""
    own_scores = {name: values[..., target] for name, values in samples.items() if name.endswith("scores")}
    return samples | own_scores


def _checks(canvas: Canvas, estimate: Estimate, target: int, calls: int) -> tuple[Check, ...]:
    regions = estimate.regions
    untouched = canvas.predict(None)
    if regions is None or not untouched or calls < FEWEST_CALLS:
        return ()

    def predict_edit(coalition: Array) -> Prediction:
        picture = edited(canvas.picture, coalition[regions.slots])
        return canvas.predict(picture[None])[target]

    (pairs,) = (family for family in estimate.interactions if family.of == "regions" and family.kind == "together")
    surrogate = together.RegionFit(regions, pairs).predict
    n_regions = len(regions.effects)
    # Every set without the last region, which is the rest of the picture. The first is empty, and removes nothing.
    sets = numbered_coalitions(np.arange(2 ** (n_regions - 1)), n_regions)
    return find_checks(predict_edit, surrogate, sets[1:], sets, untouched[target].leads, calls)
