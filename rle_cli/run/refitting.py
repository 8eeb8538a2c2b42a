"""Fitting a stored result again from its samples, with no model."""

from dataclasses import replace

import numpy as np

from rle_cli.errors import InputError, cause
from rle_cli.methods.registry import METHODS
from rle_cli.modalities.base import MODALITIES
from rle_cli.results.record import Record
from rle_cli.results.result import Result
from rle_cli.run.diagnosis import DIAGNOSIS_CODES, diagnose, stood_still
from rle_cli.run.recording import findings, with_summary


def refit(result: Result) -> Result:
    try:
        return _refit(result)
    except (KeyError, IndexError, ValueError, TypeError) as error:
        raise InputError(f"has a samples.npz that is not this result's ({cause(error)[:100]})") from error


def _refit(result: Result) -> Result:
    record, samples, method = result.record, result.samples, METHODS.get(result.record.method)
    if not (samples and method and (fit := method.routes[record.modality].refit)):
        raise InputError(f"has no stored samples; --method {record.method} keeps none for it")
    if samples["layouts"].shape != (len(samples["scores"]), len(record.parts)):
        raise ValueError("its layouts have another number of parts")
    estimate = fit(samples, record.geometry, result.picture)
    scores = np.hstack(
        [record.output, *(values.ravel() for name, values in samples.items() if name.endswith("scores"))]
    )
    still = stood_still(np.ptp(scores), record.output, record.scale)
    signal, diagnosis = diagnose(estimate, method, record.settings.get("tolerance"), still)
    notices = [notice for notice in record.notices if notice.code not in DIAGNOSIS_CODES] + diagnosis
    fields = findings(estimate, method, signal, record.notices if {*notices} == {*record.notices} else notices)
    heatmap = MODALITIES[record.modality].heatmap(estimate, record.geometry, result.picture)
    return replace(result, record=with_summary(Record.model_validate(record.model_dump() | fields)), heatmap=heatmap)
