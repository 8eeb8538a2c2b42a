"""Fitting a stored result again from its samples, with no model."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rle_cli.core import Estimate
from rle_cli.errors import InputError, cause
from rle_cli.methods.registry import METHODS, Method
from rle_cli.modalities.base import MODALITIES
from rle_cli.results.record import Record
from rle_cli.results.result import Result
from rle_cli.run.diagnosis import DIAGNOSIS_CODES, diagnose, stood_still
from rle_cli.run.recording import findings, with_summary


def refit(result: Result) -> Result:
    """The result with a new fit of its samples. Only the samples of a method's current revision can be fitted."""
    record = result.record
    method = METHODS.get(record.method)
    fit = method.routes[record.modality].refit if method else None
    if not (result.samples and method and fit):
        raise InputError(f"has no stored samples; --method {record.method} keeps none for it")
    _check_revision(record, method)
    try:
        return _refit(result, method, fit)
    except (KeyError, IndexError, ValueError, TypeError) as error:
        raise InputError(f"has a samples.npz that is not this result's ({cause(error)[:100]})") from error


def _check_revision(record: Record, method: Method) -> None:
    if record.method_revision == method.revision:
        return
    if record.method_revision < method.revision:
        remedy = f"explain it again: run rle explain on the same input and model, with --method {record.method}"
    else:
        remedy = "refit it with the newer rle that wrote it"
    raise InputError(
        f"has samples of revision {record.method_revision} of --method {record.method}, and this rle fits only "
        f"revision {method.revision}; {remedy}"
    )


def _refit(result: Result, method: Method, fit: Callable[..., Estimate]) -> Result:
    record = result.record
    samples = result.samples
    if samples["layouts"].shape != (len(samples["scores"]), len(record.parts)):
        raise ValueError("its layouts have another number of parts")
    estimate = fit(samples, record.geometry, result.picture)

    still = stood_still(_score_range(result), record.output, record.scale)
    signal, diagnosis = diagnose(estimate, method, record.settings.get("tolerance"), still)
    notices = [notice for notice in record.notices if notice.code not in DIAGNOSIS_CODES] + diagnosis
    if set(notices) == set(record.notices):  # then they keep their stored order
        notices = record.notices

    fields = record.model_dump() | findings(estimate, method, signal, notices)
    heatmap = MODALITIES[record.modality].heatmap(estimate, record.geometry, result.picture)
    return replace(result, record=with_summary(Record.model_validate(fields)), heatmap=heatmap)


def _score_range(result: Result) -> float:
    """How far the score moved, over the untouched input and every step's samples."""
    scores = [values.ravel() for name, values in result.samples.items() if name.endswith("scores")]
    return float(np.ptp(np.hstack([result.record.output, *scores])))
