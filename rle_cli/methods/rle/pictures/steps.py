"""The steps in their order: the map's masks, the regions' masks, the measurements beside them, the fit, and checks."""

from dataclasses import replace

import numpy as np

from rle_cli.core import Array, Canvas, Estimate, Game, Grid, NamedRegions
from rle_cli.errors import UsageError
from rle_cli.estimators import streams
from rle_cli.estimators.coalitions import as_signs
from rle_cli.methods.rle.grid import steps as grid_steps
from rle_cli.methods.rle.pictures import fit
from rle_cli.methods.rle.pictures.budget import Split
from rle_cli.methods.rle.pictures.checks import CALLS_FOR_A_TRY, Checker, Surrogate
from rle_cli.methods.rle.pictures.map_sampling import MapSampler
from rle_cli.methods.rle.pictures.references import References
from rle_cli.methods.rle.pictures.region_tests import RegionTests
from rle_cli.methods.rle.pictures.regions import choose_regions
from rle_cli.methods.rle.pictures.samples import Arrays, Samples
from rle_cli.methods.rle.pictures.superpixels import Outlines, Superpixels
from rle_cli.methods.rle.pictures.tuning import TUNING


def explain(game: Game) -> list[Estimate]:
    """One estimate for each target. All targets share the same calls and the same regions."""
    assert game.canvas
    calls = _calls_for_masks(game)
    if game.canvas.given_regions and calls < TUNING.fewest_for_given_regions:
        raise UsageError(
            f"--regions needs {TUNING.fewest_for_given_regions} calls for its masks, and --permutations and --refine "
            f"leave {calls}; raise them"
        )
    if calls == 0:
        return grid_steps.explain(game)
    estimates = _explain_by_masks(game, game.canvas, calls)
    if game.refine == 1:
        return estimates
    shuffled = grid_steps.explain(replace(game, budget=game.budget - calls))
    return [_with_shuffles(*both, game.canvas.grid) for both in zip(estimates, shuffled, strict=True)]


def refit(arrays: Arrays, grid: Grid, picture: Array) -> Estimate:
    """One target's estimate from its stored samples and the (H, W, 3) picture."""
    if "superpixels" not in arrays:
        return grid_steps.fit(arrays, grid)
    samples = Samples.from_arrays(arrays)
    estimate = fit.estimate(samples, Superpixels.of(picture, Outlines(picture), samples.superpixels), grid)
    if "layouts" not in arrays:
        return estimate
    return _with_shuffles(estimate, grid_steps.fit(arrays, grid), grid)


def _calls_for_masks(game: Game) -> int:
    """What --refine leaves beside the grid's shuffles and the untouched picture; 0 if that is too few for a map."""
    if game.refine == 1:
        return game.budget - 1
    calls = min(int(game.refine * game.budget), game.budget - TUNING.fewest_shuffles * game.runs)
    return calls if calls >= TUNING.fewest_beside_shuffles else 0


def _with_shuffles(estimate: Estimate, shuffled: Estimate, grid: Grid) -> Estimate:
    """With the shuffles' adjacent pairs as the patches' matrix. The attributions stay those of the masks."""
    (adjacent,) = shuffled.interactions
    first, second = adjacent.members.T
    as_they_lie = replace(adjacent, in_input=grid_steps.neighbours(grid)[first, second])
    with_diagonal = as_they_lie.with_own_effects(estimate.attributions, np.asarray(estimate.stderr))
    families = (replace(with_diagonal, in_input=None), *estimate.interactions[1:])
    return replace(estimate, interactions=families, samples=shuffled.samples | estimate.samples)


def _explain_by_masks(game: Game, canvas: Canvas, calls: int) -> list[Estimate]:
    given = canvas.given_regions
    split = Split.of(calls, len(given.names) if given else 0, has_classes=bool(canvas.predict(None)))
    references = References(canvas.picture)
    sampler = MapSampler(canvas, Outlines(canvas.picture), references, streams.MAP_MASKS.generator(game.seed))
    sampler.run(split.map // 2, game.tolerance)
    superpixels = sampler.superpixels
    samples = Samples(superpixels.labels, sampler.masks, np.zeros(len(superpixels), dtype=np.int16), game.runs)

    has_moved = np.ptp(sampler.masks.scores, axis=(0, 1)).any()
    if split.together and (given or (has_moved and len(superpixels) > 1)):
        regions = given or choose_regions(superpixels, sampler.effects, split.most_lettered)
        samples = RegionTests(game, canvas, references, superpixels, split).run(samples, regions)

    targets = range(len(sampler.effects))
    estimates = [fit.estimate(samples.for_target(target), superpixels, canvas.grid) for target in targets]
    if samples.regions is None:
        return estimates
    return _with_checks(canvas, samples.regions, estimates, split.checks)


def _with_checks(canvas: Canvas, regions: NamedRegions, estimates: list[Estimate], calls: int) -> list[Estimate]:
    """Each target gets an equal share of what those before it have left. The blank takes one call."""
    if calls < 1 + 2 * CALLS_FOR_A_TRY * len(estimates):
        return estimates
    checker = Checker(canvas, regions.slots, regions.names)
    checked = []
    for target, estimate in enumerate(estimates):
        assert estimate.regions
        blank = checker.blank(target)
        last_call = checker.calls + (calls - checker.calls) // (len(estimates) - target)
        checks = checker.checks(target, estimate.regions.effects, _surrogate(estimate), last_call)
        checked.append(replace(estimate, checks=checks, blank=blank))
    return checked


def _surrogate(estimate: Estimate) -> Surrogate:
    """f ≈ c + ½ Σ effectᵣ sᵣ + ¼ Σ pairᵣₜ sᵣ sₜ, for s = ±1."""
    assert estimate.regions
    effects = estimate.regions.effects
    pairs = next(family for family in estimate.interactions if family.of == "regions")
    matrix, _, _ = pairs.matrices(len(effects))

    def predict(coalitions: Array) -> Array:
        signs = as_signs(coalitions)
        return signs @ effects / 2 + ((signs @ matrix) * signs).sum(axis=1) / 8  # the matrix holds each pair twice

    return predict
