"""Fitting a stored result again from its samples, with no model."""

import importlib
from dataclasses import replace
from math import isqrt

import numpy as np

from rle_cli.core import chain_edges, grid_edges, patch_map
from rle_cli.errors import InputError, cause
from rle_cli.methods import pixel_map
from rle_cli.methods.registry import METHODS
from rle_cli.pipeline.diagnosis import is_diagnosis, stood_still
from rle_cli.pipeline.explaining import heatmap_of
from rle_cli.pipeline.recording import describe
from rle_cli.results.record import Record
from rle_cli.results.result import Result
from rle_cli.settings import Settings


def refit(result: Result) -> Result:
    try:
        return _refit(result)
    except (KeyError, IndexError, ValueError, TypeError) as error:
        raise InputError(f"has a samples.npz that is not this result's ({cause(error)[:100]})") from error


def _refit(result: Result) -> Result:
    record = result.record
    if not result.samples:
        raise InputError(f"has no stored samples; --method {record.method} keeps none for it")
    settings = Settings.model_validate({"method": record.method, "tolerance": record.settings.get("tolerance")})
    assert settings.method
    module = importlib.import_module(f"rle_cli.methods.{METHODS[settings.method].function.partition(':')[0]}")
    n, picture = len(record.parts), result.picture
    if result.samples["layouts"].shape != (len(result.samples["scores"]), n):
        raise ValueError("its layouts have another number of parts")
    estimate = module.fit(result.samples, chain_edges(n) if picture is None else grid_edges(isqrt(n)), picture is None)
    if picture is not None:
        estimate = pixel_map.refit(estimate, picture)
    scores = [record.output, *result.samples["scores"], *result.samples.get("covered_scores", ())]
    still = stood_still(np.ptp(scores), record.output, record.scale)
    findings = describe(estimate, settings, still)
    kept = [warning for warning in record.warnings if not is_diagnosis(warning)]
    findings["warnings"] = (
        record.warnings if set(record.warnings) == {*kept, *findings["warnings"]} else kept + findings["warnings"]
    )
    heatmap = None if picture is None else heatmap_of(estimate, patch_map(len(picture), picture.shape[1], isqrt(n)))
    return replace(result, record=Record.model_validate(record.model_dump() | findings), heatmap=heatmap)
