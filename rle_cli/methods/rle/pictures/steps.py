"""The steps in their order. Each draws its own samples, so nothing is tested on the calls that chose it."""

from dataclasses import replace
from functools import partial

import numpy as np

from rle_cli.core import Array, Canvas, Check, Estimate, Game, Grid, Prediction, edited
from rle_cli.methods.checks import find_checks
from rle_cli.methods.one_thread import one_thread
from rle_cli.methods.rle import shuffled
from rle_cli.methods.rle.pictures import arrangement, pixel_map, seams, together
from rle_cli.methods.rle.pictures.budget import Split
from rle_cli.methods.rle.pictures.cells import Cells, Fills, fills
from rle_cli.methods.rle.pictures.regions import choose_regions

Samples = dict[str, Array]  # the last axis of each "…scores" is the target, until an estimate gets its own


def explain(question: Game) -> list[Estimate]:
    canvas, split = question.canvas, Split.of(question.budget, question.refine, question.runs)
    assert canvas
    estimates = shuffled.explain(replace(question, budget=question.budget - split.total))
    if question.tolerance:  # if that ended the shuffles early, the other steps keep their proportion to them
        spent = len(estimates[0].samples["layouts"]) + question.runs
        split = Split.of(min(round(spent / (1 - question.refine)), question.budget), question.refine, question.runs)
    if not split.map:
        return estimates
    cells = Cells.of(canvas.picture)
    covers = fills(canvas.picture, cells)
    samples, effects = pixel_map.sample(estimates, canvas, cells, covers, split.map, question.seed, question.settles)
    if split.together and effects.any():
        rng = np.random.default_rng([question.seed, 0, 2])
        samples |= _test_regions(
            canvas, choose_regions(cells, effects, split.regions), covers, split, question.settles, rng
        )
    for target, estimate in enumerate(estimates):
        own = {name: values[..., target] if name.endswith("scores") else values for name, values in samples.items()}
        estimate = _fitted(replace(estimate, samples=estimate.samples | own), canvas.grid, cells)
        estimates[target] = replace(estimate, checks=_checks(canvas, estimate, target, split.checks // len(estimates)))
    return estimates


def refit(samples: Samples, grid: Grid, picture: Array) -> Estimate:
    estimate = shuffled.fit(samples, grid)
    return _fitted(estimate, grid, Cells.of(picture, samples["cells"])) if "cells" in samples else estimate


def _test_regions(
    canvas: Canvas, regions: Array, covers: Fills, split: Split, settles: bool, rng: np.random.Generator
) -> Samples:
    present = together.draw_sets(int(regions.max()) + 1, split.together, rng)
    used = together.draw_fills(split.together, covers.chances, rng)
    scores, fits = together.sample(canvas, regions, present, covers.pictures, used, settles)
    present, used = present[: len(scores)], used[: len(scores)]
    samples = {"regions": regions, "present": present, "region_fills": used, "region_scores": scores}
    samples["seam_scores"] = seams.sample(canvas, regions, present, covers.pictures, used)
    return samples | arrangement.sample(canvas, fits, covers.colours, split.arrangement - seams.CALLS, rng)


@one_thread()
def _fitted(estimate: Estimate, grid: Grid, cells: Cells) -> Estimate:
    estimate, samples = pixel_map.mapped(estimate, grid, cells), estimate.samples
    if "regions" not in samples:
        return estimate
    regions, pairs = together.fit(*(samples[name] for name in ("regions", "present", "region_fills", "region_scores")))
    least_move = pairs.smallest
    if seams.is_local(samples["region_fills"], samples["region_scores"], samples["seam_scores"]):
        # Only an arrangement that dwarfs what the other borders do is more than a cut.
        least_move = max(np.abs(regions.effects).max(), 2 * np.sort(np.abs(pairs.values))[-2])
        is_near = seams.neighbours(regions.slots)[tuple(pairs.members.T)]
        pairs = replace(pairs, smallest=np.where(is_near, np.inf, pairs.smallest))
    moved = [arrangement.fit(samples["moved"], samples["moved_scores"], least_move)] if "moved" in samples else []
    return replace(estimate, regions=regions, interactions=(*estimate.interactions, pairs, *moved))


def _checks(canvas: Canvas, estimate: Estimate, target: int, calls: int) -> tuple[Check, ...]:
    regions, whole = estimate.regions, canvas.answer(None)
    if regions is None or not whole or calls < 2:
        return ()
    (pairs,) = (family for family in estimate.interactions if (family.of, family.kind) == ("regions", "together"))

    def attempt(present: Array) -> Prediction:
        return canvas.answer(edited(canvas.picture, present[regions.slots])[None])[target]

    foretell = partial(together.foretold, effects=regions.effects, pairs=pairs)
    n = len(regions.effects)
    picks = (np.arange(2 ** (n - 1))[:, None] >> np.arange(n) & 1).astype(bool)  # never the rest of the picture
    return find_checks(attempt, foretell, picks[1:], picks, whole[target].leads, calls)
