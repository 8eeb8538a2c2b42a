"""Fitting a stored result again from its samples, with no model."""

from dataclasses import replace

import numpy as np

from rle_cli.errors import InputError, cause
from rle_cli.methods.registry import METHODS
from rle_cli.modalities.base import MODALITIES
from rle_cli.results.result import Result
from rle_cli.run.diagnosis import DIAGNOSIS_CODES, diagnose, stood_still
from rle_cli.run.recording import with_estimate


def refit(result: Result) -> Result:
    try:
        return _refit(result)
    except (KeyError, IndexError, ValueError, TypeError) as error:
        raise InputError(f"has a samples.npz that is not this result's ({cause(error)[:100]})") from error


def _refit(result: Result) -> Result:
    explanation, samples, method = result.explanation, result.samples, METHODS.get(result.explanation.provenance.method)
    if not (samples and method and (fit := method.routes[explanation.input.modality].refit)):
        raise InputError(f"has no stored samples; --method {explanation.provenance.method} keeps none for it")
    if samples["layouts"].shape != (len(samples["scores"]), len(explanation.parts)):
        raise ValueError("its layouts have another number of parts")
    estimate = fit(samples, explanation.input.geometry, result.picture)
    scores = np.hstack(
        [
            explanation.prediction.output,
            *(values.ravel() for name, values in samples.items() if name.endswith("scores")),
        ]
    )
    still = stood_still(np.ptp(scores), explanation.prediction.output, explanation.prediction.scale)
    signal, diagnosis = diagnose(estimate, method, explanation.provenance.settings.get("tolerance"), still)
    notices = [notice for notice in explanation.notices if notice.code not in DIAGNOSIS_CODES] + diagnosis
    refitted = with_estimate(
        explanation, estimate, method, signal, explanation.notices if {*notices} == {*explanation.notices} else notices
    )
    heatmap = MODALITIES[explanation.input.modality].heatmap(estimate, explanation.input.geometry, result.picture)
    return replace(result, explanation=refitted, heatmap=heatmap)
