"""Fitting a stored result again from its samples, with no model."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rle_cli.core import Estimate
from rle_cli.errors import InputError, cause
from rle_cli.methods.registry import METHODS, Method
from rle_cli.modalities.base import MODALITIES
from rle_cli.results.explanation import Provenance
from rle_cli.results.result import Result
from rle_cli.runtime.diagnosis import DIAGNOSIS_CODES, diagnose, stood_still
from rle_cli.runtime.recording import with_estimate


def refit(result: Result) -> Result:
    """The result with a new fit of its samples. Only the samples of a method's current revision can be fitted."""
    explanation = result.explanation
    method = METHODS.get(explanation.provenance.method)
    route = method.route_for(explanation.input.modality) if method else None
    fit = route.refit if route else None
    if not (result.samples and method and fit):
        raise InputError(f"has no stored samples; --method {explanation.provenance.method} keeps none for it")
    _check_revision(explanation.provenance, method)
    try:
        return _refit(result, method, fit)
    except (KeyError, IndexError, ValueError, TypeError) as error:
        raise InputError(f"has a samples.npz that is not this result's ({cause(error)[:100]})") from error


def _check_revision(provenance: Provenance, method: Method) -> None:
    if provenance.method_revision == method.revision:
        return
    if provenance.method_revision < method.revision:
        remedy = f"explain it again: run rle explain on the same input and model, with --method {provenance.method}"
    else:
        remedy = "refit it with the newer rle that wrote it"
    raise InputError(
        f"has samples of revision {provenance.method_revision} of --method {provenance.method}, and this rle fits only "
        f"revision {method.revision}; {remedy}"
    )


def _refit(result: Result, method: Method, fit: Callable[..., Estimate]) -> Result:
    explanation = result.explanation
    samples = result.samples
    if "layouts" in samples and samples["layouts"].shape != (len(samples["scores"]), len(explanation.parts)):
        raise ValueError("its layouts have another number of parts")
    estimate = fit(samples, explanation.input.geometry, result.picture)

    still = stood_still(_score_range(result), explanation.prediction.output, explanation.prediction.scale)
    signal, diagnosis = diagnose(estimate, method, explanation.provenance.settings.get("tolerance"), still)
    notices = [notice for notice in explanation.notices if notice.code not in DIAGNOSIS_CODES] + diagnosis
    if set(notices) == set(explanation.notices):  # then they keep their stored order
        notices = list(explanation.notices)

    refitted = with_estimate(explanation, estimate, method, signal, notices)
    heatmap = MODALITIES[explanation.input.modality].heatmap(estimate, explanation.input.geometry, result.picture)
    return replace(result, explanation=refitted, heatmap=heatmap)


def _score_range(result: Result) -> float:
    """How far the score moved, over the untouched input and every step's samples."""
    scores = [values.ravel() for name, values in result.samples.items() if name.endswith("scores")]
    return float(np.ptp(np.hstack([result.explanation.prediction.output, *scores])))
