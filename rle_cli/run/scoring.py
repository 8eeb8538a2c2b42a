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
from rle_cli.results.explanation import Explanation
from rle_cli.results.result import Result
from rle_cli.run.jobs import Job
from rle_cli.run.probe import Probe
from rle_cli.settings import Scale
from rle_cli.stats import correlation, upper_triangle


class Scorer:
    def __init__(self, job: Job, model: Model, result: Result) -> None:
        self._job, self._result, self._explanation, self._parts = job, result, result.explanation, job.cut(model)
        self._viewer, self._model = model, job.bind(model, self._parts)

    def attributions(self) -> Scores:
        explanation, (values, removed, inserted, _) = self._explanation, self._scoring
        if explanation.prediction.value <= 0 and explanation.answer is None:
            raise InputError(
                f"IROF needs a prediction above 0, and this one is {explanation.prediction.value:g}; see --scores"
            )
        removal = curves.removal_curve(self._asker(removed, "probability"), values)
        insertion = curves.insertion_curve(self._asker(inserted, "probability"), values)
        return Scores(
            input=explanation.input.name,
            method=explanation.provenance.method,
            irof=curves.irof(removal),
            insertion=curves.area(insertion),
            model_calls=explanation.provenance.model_calls,
            seconds=round(self._result.seconds, 3),
            removal_curve=removal.tolist(),
            insertion_curve=insertion.tolist(),
        )

    def words(self, fresh_scores: list[float] | None) -> dict[str, Any]:
        """The measures that only a text gets. Every method has the same `fresh_scores`, so they may be known."""
        values, removed, _, masked = self._scoring
        kept = fresh_sets(len(values), self._explanation.provenance.seed)
        ask = self._asker(removed, "log-odds")
        scores = np.array(fresh_scores or ask(layouts_of(kept)))
        masking = masked and curves.irof(curves.removal_curve(self._asker(masked, "probability"), values))
        return {
            "lds": lds(kept, scores, values),
            "fresh_scores": scores.tolist(),
            "masked_irof": masking,
        } | curves.top_drops(ask, values)

    def pairs(self, second_seed: Explanation | None) -> dict[str, Any]:
        explanation, relations = self._explanation, np.array(self._explanation.pairs.main.values)
        agreement = second_seed and correlation(
            upper_triangle(relations), upper_triangle(np.array(second_seed.pairs.main.values))
        )
        # Every method is measured on the scale that does not saturate.
        ask = self._asker(self._parts, "log-odds")
        prediction = pair_prediction(
            ask, relations, str(explanation.pairs.main.kind), explanation.input.geometry, explanation.provenance.seed
        )
        return {"pair_agreement": agreement, "pair_prediction": prediction, "pairs_checked": True}

    def confirmed(self) -> dict[str, int]:
        """How many interactions were shown, and how many keep their sign when they are measured again."""
        explanation, shown, probe = (
            self._explanation,
            self._explanation.shown_interactions,
            self._probe(self._parts, self._explanation.prediction.scale),
        )
        if canvas := probe.canvas():
            pairs = [(one.kind, one.members) for one in shown]
            values = remeasuring.remeasured(
                canvas, self._result.region_map, pairs, self._model.mean_colour, explanation.provenance.seed
            )
        else:
            ask, rng = (
                (lambda layouts: probe.ask(layouts)[:, 0]),
                np.random.default_rng([explanation.provenance.seed, 0, 0, 2]),
            )
            values = [
                direct_edits.remeasured(ask, one.kind, one.members, explanation.input.geometry, rng) for one in shown
            ]
        counts: dict[str, int] = {}
        for kind in ("together", "adjacent"):
            kept = [one.value * value > 0 for one, value in zip(shown, values, strict=True) if one.kind == kind]
            counts |= {f"{kind}_shown": len(kept), f"{kind}_confirmed": sum(kept)}
        return counts

    def finish(self) -> None:
        self._model.finish()

    @cached_property
    def _scoring(self) -> Scoring:
        attributions = np.array(self._explanation.effects.attributions)
        return self._job.modality.for_scoring(
            self._parts, attributions, self._result.heatmap, self._viewer, self._job.settings.unit
        )

    def _probe(self, parts: Parts, scale: Scale) -> Probe:
        # The curves are of the target's probability, whatever it was set against.
        settings = self._job.settings.replace(against=None) if scale == "probability" else self._job.settings
        return Probe(Goal(self._model, settings, [self._explanation.target.index], scale), parts)

    def _asker(self, parts: Parts, scale: Scale) -> Callable[[Array], Array]:
        probe = self._probe(parts, scale)
        if scale == "probability" and self._explanation.answer is not None:  # as a share of the untouched prompt's
            return lambda layouts: np.exp(np.minimum(probe.ask(layouts)[:, 0] - self._explanation.prediction.output, 1))
        return lambda layouts: probe.ask(layouts)[:, 0]
