"""Measuring interactions again, on samples that no method has seen."""

from collections.abc import Callable, Sequence

import numpy as np

from rle_cli.core import Array, Canvas, Geometry, field_numbers
from rle_cli.estimators import streams
from rle_cli.estimators.enumeration import numbered_coalitions
from rle_cli.estimators.remeasuring import Experiment, reinsertion_experiment, removal_experiment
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
    values = []
    for kind, members in shown:
        if kind == "together":
            values.append(_region_experiment(members, int(regions.max()) + 1, rng).measure(_first(score_regions)))
        else:
            trials = [stage.trial(members, number, np.array(colour), rng) for number in range(TUNING.trials)]
            values.append(float(np.mean([trial.measure(_first(canvas.score_pictures)) for trial in trials])))
    return values


def _region_experiment(pair: Sequence[int], n_regions: int, rng: np.random.Generator) -> Experiment:
    """The pair amid the other regions' coalitions: all of them if they are few, which all pairs then share."""
    if n_regions > TUNING.most_enumerated_regions:
        return removal_experiment(pair, rng.random((TUNING.trials, n_regions)) < 0.5)
    return removal_experiment(pair, numbered_coalitions(np.arange(2**n_regions), n_regions))


def _first(score: Callable[[Array], Array]) -> ScoreTarget:
    return lambda inputs: score(inputs)[:, 0]
