"""Scoring one explanation against its model."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rle_cli.analysis import curves
from rle_cli.analysis.evaluation import Scores
from rle_cli.analysis.side_by_side import pair_prediction
from rle_cli.core import Array, Parts
from rle_cli.errors import InputError
from rle_cli.methods.rle.pictures.remeasuring import remeasured
from rle_cli.models.base import Model
from rle_cli.objectives.base import Goal
from rle_cli.results.record import Record
from rle_cli.results.result import Result
from rle_cli.results.summary import shown_pairs
from rle_cli.run.jobs import Job
from rle_cli.run.probe import Probe
from rle_cli.settings import Scale
from rle_cli.stats import correlation, upper_triangle


class Scorer:
    def __init__(self, job: Job, model: Model, result: Result) -> None:
        self._job, self._model, self._result, self._record = job, model, result, result.record
        self._parts = job.cut(model)

    def attributions(self) -> Scores:
        record, result = self._record, self._result
        if record.prediction <= 0:
            raise InputError(f"IROF needs a prediction above 0, and this one is {record.prediction:g}; see --scores")
        values, removed, inserted = self._job.modality.for_scoring(
            self._parts, np.array(record.attributions), result.heatmap, self._model
        )
        removal = curves.removal_curve(self._asker(removed, "probability"), values)
        insertion = curves.insertion_curve(self._asker(inserted, "probability"), values)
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

    def pairs(self, second_seed: Record | None) -> dict[str, Any]:
        relations, edges = np.array(self._record.relations), self._parts.geometry.edges
        agreement = second_seed and correlation(
            upper_triangle(relations), upper_triangle(np.array(second_seed.relations))
        )
        # Every method is held to one measurement, on the scale that does not saturate.
        prediction = pair_prediction(self._asker(self._parts, "log-odds"), relations, edges, self._record.seed)
        return {"pair_agreement": agreement, "pair_prediction": prediction, "pairs_checked": True}

    def regions(self) -> dict[str, int]:
        """How many pairs of regions were shown, and how many keep their sign on the model's mean colour."""
        shown, canvas = shown_pairs(self._record), self._probe(self._parts, "log-odds").canvas()
        assert canvas
        pairs = [(one.kind, one.members) for one in shown]
        values = remeasured(canvas, self._result.regions, pairs, self._model.mean_colour, self._record.seed)
        counts: dict[str, int] = {}
        for kind in ("together", "adjacent"):
            kept = [one.value * value > 0 for one, value in zip(shown, values, strict=True) if one.kind == kind]
            counts |= {f"{kind}_shown": len(kept), f"{kind}_confirmed": sum(kept)}
        return counts

    def _probe(self, parts: Parts, scale: Scale) -> Probe:
        # The curves are of the target's probability, whatever it was set against.
        settings = self._job.settings.replace(against=None) if scale == "probability" else self._job.settings
        return Probe(Goal(self._model, settings, [self._record.target.index], scale), parts)

    def _asker(self, parts: Parts, scale: Scale) -> Callable[[Array], Array]:
        probe = self._probe(parts, scale)
        return lambda layouts: probe.ask(layouts)[:, 0]
