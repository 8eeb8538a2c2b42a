"""Measuring interactions again, on samples that no method has seen."""

from collections.abc import Sequence

import numpy as np

from rle_cli.core import Array, Canvas, Geometry, field_numbers
from rle_cli.estimators import streams
from rle_cli.estimators.remeasuring import half_fraction_experiment, reinsertion_experiment, removal_experiment
from rle_cli.evaluation.curves import ScoreTarget
from rle_cli.evaluation.tuning import TUNING
from rle_cli.methods.rle.pictures.arrangement import Stage

Shown = Sequence[tuple[str, list[int]]]  # each interaction's kind and members


def measure_together(score: ScoreTarget, members: Sequence[int], n_parts: int, rng: np.random.Generator) -> float:
    """f(both) − f(one) − f(other) + f(neither), or its like for three, with a few other parts masked at random."""
    surroundings = rng.random((TUNING.trials, n_parts)) < TUNING.others_kept
    return removal_experiment(members, surroundings).measure(score)


def remeasure_words(score: ScoreTarget, geometry: Geometry, shown: Shown, seed: int) -> list[float]:
    """The value of each interaction of words."""
    rng = streams.WORD_CONFIRMATION.generator(seed)
    fields = field_numbers(geometry)
    values = []
    for kind, members in shown:
        if kind == "together":
            values.append(measure_together(score, members, geometry.n, rng))
        else:
            values.append(reinsertion_experiment(members, fields, TUNING.trials, rng).measure(score))
    return values


def remeasure_regions(canvas: Canvas, regions: Array, shown: Shown, colour: Sequence[int], seed: int) -> list[float]:
    """The first target's value of each pair of the (H, W) regions, on a colour that the method never masks with."""
    rng = streams.REGION_CONFIRMATION.generator(seed)
    stage = Stage(canvas.picture, regions)
    score_regions = canvas.segment_scorer(regions, np.full_like(canvas.picture, colour)[None])
    fraction_scores = None  # every `together` pair is read off the same coalitions
    values = []
    for kind, members in shown:
        if kind == "together":
            experiment = half_fraction_experiment(members, int(regions.max()) + 1)
            if fraction_scores is None:
                fraction_scores = experiment.scores(score_regions)
            scores = fraction_scores
        else:
            experiment = stage.moving_experiment(members, np.tile(colour, (TUNING.trials, 1)), rng)
            scores = experiment.scores(canvas.score_pictures)
        values.append(experiment.value(scores[..., 0]))
    return values
