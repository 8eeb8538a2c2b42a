"""Scoring one explanation against its model."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from rle_cli.analysis import curves, direct_edits
from rle_cli.analysis.evaluation import Scores
from rle_cli.analysis.lds import fresh_sets, lds
from rle_cli.analysis.pair_prediction import pair_prediction
from rle_cli.core import Array, Parts, layouts_of
from rle_cli.errors import InputError
from rle_cli.methods.rle.pictures import remeasuring
from rle_cli.modalities.base import Scoring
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
        self._job, self._result, self._record, self._parts = job, result, result.record, job.cut(model)
        self._viewer, self._model = model, job.bind(model, self._parts)

    def attributions(self) -> Scores:
        record, (values, removed, inserted, _) = self._record, self._scoring
        if record.prediction <= 0 and record.answer is None:
            raise InputError(f"IROF needs a prediction above 0, and this one is {record.prediction:g}; see --scores")
        removal = curves.removal_curve(self._asker(removed, "probability"), values)
        insertion = curves.insertion_curve(self._asker(inserted, "probability"), values)
        return Scores(
            input=record.input,
            method=record.method,
            irof=curves.irof(removal),
            insertion=curves.area(insertion),
            model_calls=record.model_calls,
            seconds=round(self._result.seconds, 3),
            removal_curve=removal.tolist(),
            insertion_curve=insertion.tolist(),
        )

    def words(self, fresh_scores: list[float] | None) -> dict[str, Any]:
        """The measures that only a text gets. Every method has the same `fresh_scores`, so they may be known."""
        values, removed, _, masked = self._scoring
        kept = fresh_sets(len(values), self._record.seed)
        ask = self._asker(removed, "log-odds")
        scores = np.array(fresh_scores or ask(layouts_of(kept)))
        masking = masked and curves.irof(curves.removal_curve(self._asker(masked, "probability"), values))
        return {
            "lds": lds(kept, scores, values),
            "fresh_scores": scores.tolist(),
            "masked_irof": masking,
        } | curves.top_drops(ask, values)

    def pairs(self, second_seed: Record | None) -> dict[str, Any]:
        record, relations = self._record, np.array(self._record.relations)
        agreement = second_seed and correlation(
            upper_triangle(relations), upper_triangle(np.array(second_seed.relations))
        )
        # Every method is measured on the scale that does not saturate.
        ask = self._asker(self._parts, "log-odds")
        prediction = pair_prediction(ask, relations, str(record.relation), record.geometry, record.seed)
        return {"pair_agreement": agreement, "pair_prediction": prediction, "pairs_checked": True}

    def confirmed(self) -> dict[str, int]:
        """How many interactions were shown, and how many keep their sign when they are measured again."""
        record, shown, probe = self._record, shown_pairs(self._record), self._probe(self._parts, self._record.scale)
        if canvas := probe.canvas():
            pairs = [(one.kind, one.members) for one in shown]
            values = remeasuring.remeasured(canvas, self._result.regions, pairs, self._model.mean_colour, record.seed)
        else:
            ask, rng = (lambda layouts: probe.ask(layouts)[:, 0]), np.random.default_rng([record.seed, 0, 0, 2])
            values = [direct_edits.remeasured(ask, one.kind, one.members, record.geometry, rng) for one in shown]
        counts: dict[str, int] = {}
        for kind in ("together", "adjacent"):
            kept = [one.value * value > 0 for one, value in zip(shown, values, strict=True) if one.kind == kind]
            counts |= {f"{kind}_shown": len(kept), f"{kind}_confirmed": sum(kept)}
        return counts

    def finish(self) -> None:
        self._model.finish()

    @cached_property
    def _scoring(self) -> Scoring:
        attributions = np.array(self._record.attributions)
        return self._job.modality.for_scoring(
            self._parts, attributions, self._result.heatmap, self._viewer, self._job.settings.unit
        )

    def _probe(self, parts: Parts, scale: Scale) -> Probe:
        # The curves are of the target's probability, whatever it was set against.
        settings = self._job.settings.replace(against=None) if scale == "probability" else self._job.settings
        return Probe(Goal(self._model, settings, [self._record.target.index], scale), parts)

    def _asker(self, parts: Parts, scale: Scale) -> Callable[[Array], Array]:
        probe = self._probe(parts, scale)
        if scale == "probability" and self._record.answer is not None:  # as a share of the untouched prompt's
            return lambda layouts: np.exp(np.minimum(probe.ask(layouts)[:, 0] - self._record.output, 1))
        return lambda layouts: probe.ask(layouts)[:, 0]
