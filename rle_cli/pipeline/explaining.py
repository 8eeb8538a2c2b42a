"""One job through its method."""

import time
from functools import partial

import numpy as np

from rle_cli.core import Advance, Array, Canvas, Estimate, Question, Subject, ignore_progress
from rle_cli.inputs.patches import Regions
from rle_cli.methods.registry import METHODS, check_size, method_function
from rle_cli.models.base import Model
from rle_cli.pipeline.cutting import Cut, cut_input
from rle_cli.pipeline.jobs import Job
from rle_cli.pipeline.probe import Probe
from rle_cli.pipeline.recording import make_record
from rle_cli.results.result import Result


def explain_job(job: Job, model: Model, cut: Cut | None = None, advance: Advance = ignore_progress) -> list[Result]:
    """One result for each target. `cut` saves the cutting when it was done ahead."""
    cut = cut or cut_input(job.input, model, job.settings)
    check_size(job.method, job.budget, len(cut.parts.names))
    traits = METHODS[job.method]
    probe = Probe(model, cut.parts, job.targets, traits.scale, advance)
    function = method_function(job.method)
    started = time.perf_counter()  # after the first call, which may have converted the model
    if len(cut.parts.names) == 1 and not traits.gradients and cut.original is not None:
        estimates = _against_nothing(probe)
    else:
        estimates = function(_subject(job, model, cut, probe) if traits.whole_input else _question(job, cut, probe))
    seconds = (time.perf_counter() - started) / len(estimates)
    is_image = job.input.modality == "image"
    return [
        Result(
            make_record(job, model, cut, probe, position, estimate),
            cut.original if is_image else None,
            heatmap_of(estimate, cut.regions) if is_image else None,
            estimate.samples,
            seconds,
        )
        for position, estimate in enumerate(estimates)
    ]


def heatmap_of(estimate: Estimate, patches: Array) -> Array:
    heatmap = estimate.attributions[patches] if estimate.heatmap is None else estimate.heatmap
    return heatmap.astype(np.float32)


def _question(job: Job, cut: Cut, probe: Probe) -> Question:
    parts, settings = cut.parts, job.settings
    return Question(
        probe.ask,
        len(parts.names),
        parts.edges,
        job.budget,
        settings.seed,
        parts.modality == "text",
        parts.references,
        settings.tolerance,
        settings.runs,
        _canvas(cut.original, probe) if parts.modality == "image" else None,
        settings.refine,
    )


def _canvas(picture: Array, probe: Probe) -> Canvas:
    return Canvas(picture, lambda slots, fills: partial(probe.ask, other_cut=Regions(picture, slots, *fills)))


def _subject(job: Job, model: Model, cut: Cut, probe: Probe) -> Subject:
    return Subject(
        cut.original,
        cut.regions,
        probe.score,
        len(job.targets),
        job.budget,
        job.settings.seed,
        job.settings.steps,
        lambda: probe.path(cut.original, cut.regions),
        model.tokenizer,
    )


def _against_nothing(probe: Probe) -> list[Estimate]:
    """A lone word cannot be rearranged; its effect is the difference from no word at all."""
    empty = probe.ask(np.array([[-1]]))[0]
    return [
        Estimate(np.array([output - baseline]), np.zeros(1), baseline=baseline, exact=True)
        for output, baseline in zip(probe.outputs, empty, strict=True)
    ]
