"""Scoring one explanation against its model."""

from collections.abc import Callable

import numpy as np

from rle_cli.core import Array, Parts, region_means
from rle_cli.errors import InputError
from rle_cli.evaluation import curves
from rle_cli.evaluation.comparison import Scores
from rle_cli.evaluation.side_by_side import pair_prediction
from rle_cli.inputs.patches import Regions, reference_picture
from rle_cli.inputs.words import Words
from rle_cli.models.base import Model
from rle_cli.pipeline.cutting import Cut
from rle_cli.pipeline.probe import Probe
from rle_cli.results.record import Record
from rle_cli.results.result import Result
from rle_cli.settings import Scale
from rle_cli.stats import correlation, upper_triangle


def score_attributions(result: Result, model: Model, cut: Cut) -> Scores:
    record = result.record
    if record.prediction <= 0:
        raise InputError(f"IROF needs a prediction above 0, and this one is {record.prediction:g}; see --scores")
    removed: Parts
    if result.heatmap is None:
        attributions = np.array(record.attributions)
        removed = inserted = Words(cut.original, cut.regions)
    else:
        segments = curves.superpixels(cut.original)
        attributions = region_means(result.heatmap, segments)
        removed, inserted = (  # type: ignore[assignment]
            Regions(cut.original, segments, reference_picture(cut.original, fill, model.mean_colour))
            for fill in ("mean", "blur")
        )
    removal = curves.removal_curve(_asker(model, removed, record, "probability"), attributions)
    insertion = curves.insertion_curve(_asker(model, inserted, record, "probability"), attributions)
    return Scores(
        input=record.input,
        method=record.method,
        irof=curves.irof(removal),
        insertion=curves.area(insertion),
        model_calls=record.model_calls,
        seconds=round(result.seconds, 3),
        removal_curve=removal.tolist(),
        insertion_curve=insertion.tolist(),
    )


def score_pairs(scores: Scores, record: Record, second_seed: Record | None, model: Model, cut: Cut) -> Scores:
    relations = np.array(record.relations)
    agreement = second_seed and correlation(upper_triangle(relations), upper_triangle(np.array(second_seed.relations)))
    # Every method is held to one measurement, on the scale that does not saturate.
    prediction = pair_prediction(_asker(model, cut.parts, record, "log-odds"), relations, cut.parts.edges, record.seed)
    return scores.model_copy(update={"pair_agreement": agreement, "pair_prediction": prediction, "pairs_checked": True})


def _asker(model: Model, parts: Parts, record: Record, scale: Scale) -> Callable[[Array], Array]:
    probe = Probe(model, parts, [record.target.index], scale, scores=record.model.scores)
    return lambda layouts: probe.ask(layouts)[:, 0]
