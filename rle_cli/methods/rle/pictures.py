"""rle on a picture: shuffles of the grid, then a finer map."""

from dataclasses import replace

from rle_cli.core import Array, Estimate, Grid, Question
from rle_cli.methods.rle import pixel_map, shuffled


def explain(question: Question) -> list[Estimate]:
    assert question.canvas
    reserved = pixel_map.calls_for_map(question.budget, question.refine, question.n * question.runs)
    estimates = shuffled.explain(replace(question, budget=question.budget - reserved))
    # When --tolerance ends the shuffles early, the map keeps its proportion to them.
    shuffles = len(estimates[0].samples["layouts"]) + question.runs
    calls = min(reserved, pixel_map.calls_for_map(round(shuffles / (1 - question.refine)), question.refine, 0))
    if not calls or not any(estimate.attributions.any() for estimate in estimates):
        return estimates
    return pixel_map.refine(estimates, question.canvas, calls, question.seed)


def refit(samples: dict[str, Array], grid: Grid, picture: Array) -> Estimate:
    return pixel_map.refit(shuffled.fit(samples, grid), grid, picture)
