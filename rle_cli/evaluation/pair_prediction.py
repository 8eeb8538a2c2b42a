"""Do a matrix's strongest pairs predict what real edits of those parts do?"""

import numpy as np

from rle_cli.core import Array, Geometry, field_numbers
from rle_cli.estimators import streams
from rle_cli.estimators.remeasuring import distant_sites, placement_experiment
from rle_cli.evaluation.confirmation import measure_together
from rle_cli.evaluation.curves import ScoreTarget
from rle_cli.evaluation.tuning import TUNING


def pair_prediction(score: ScoreTarget, relations: Array, kind: str, geometry: Geometry, seed: int) -> float | None:
    """The cosine between the strongest pairs of an (n, n) matrix and their measured effects.

    It is 1 where signs and proportions are right, and about 0 by chance. None if there is no pair, or none has an
    effect that can be measured.
    """
    pairs = _strongest_pairs(relations)
    if len(pairs) == 0:
        return None
    claimed = relations[pairs[:, 0], pairs[:, 1]]
    rng = streams.PAIR_PREDICTION.generator(seed)
    if kind == "together":
        measured = [measure_together(score, pair, geometry.n, rng) for pair in pairs]
    else:
        measured = _measure_adjacent(score, pairs, geometry, rng)
    lengths = np.linalg.norm(claimed) * np.linalg.norm(measured)
    return float(claimed @ measured / lengths) if lengths else None


def _strongest_pairs(relations: Array) -> Array:
    """(k, 2) the pairs of the largest values, none of them 0."""
    pairs = np.column_stack(np.triu_indices(len(relations), 1))
    sizes = np.abs(relations[pairs[:, 0], pairs[:, 1]])
    strongest = np.argsort(-sizes, kind="stable")[: TUNING.predicted_pairs]
    return pairs[strongest[sizes[strongest] != 0]]


def _measure_adjacent(score: ScoreTarget, pairs: Array, geometry: Geometry, rng: np.random.Generator) -> list[float]:
    """The effect of each of (k, 2) pairs being adjacent; 0 for one that has no room to meet."""
    sites = distant_sites(geometry.edges, geometry.n)
    fields = field_numbers(geometry)
    values = []
    for pair in pairs:
        experiment = placement_experiment(pair, fields, sites, TUNING.placement_trials, rng)
        values.append(0.0 if experiment is None else experiment.measure(score))
    return values
