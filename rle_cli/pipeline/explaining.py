"""One job through its method."""

import time
from dataclasses import replace
from functools import partial

import numpy as np

from rle_cli.core import Advance, Array, Canvas, Estimate, Question, Subject, ignore_progress
from rle_cli.errors import InputError, RleError, cause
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
    model = model.for_gradients() if traits.gradients else model
    probe = Probe(model, cut.parts, job.targets, traits.scale, advance)
    if job.budget > 2:
        probe.repeat(job.budget)
    function = method_function(job.method)
    started = time.perf_counter()  # after the first call, which may have converted the model
    if len(cut.parts.names) == 1 and not traits.gradients and cut.original is not None:
        estimates = _against_nothing(probe)
    else:
        try:
            estimates = function(_subject(job, model, cut, probe) if traits.whole_input else _question(job, cut, probe))
        except RleError:
            raise
        except Exception as error:  # other packages' methods raise their own, and so does a model under autograd
            raise InputError(f"--method {job.method} failed: {cause(error)}") from error
    if (noise := probe.noise) is not None:
        estimates = [_with_noise(*entry, probe.calls) for entry in zip(estimates, noise, strict=True)]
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
        job.budget - probe.calls + 1,
        settings.seed,
        parts.modality == "text",
        parts.references,
        settings.tolerance,
        settings.runs,
        _canvas(cut.original, probe) if parts.modality == "image" else None,
        settings.refine,
        probe.noise,
    )


def _canvas(picture: Array, probe: Probe) -> Canvas:
    return Canvas(picture, lambda slots, fills: partial(probe.ask, other_cut=Regions(picture, slots, *fills)))


def _subject(job: Job, model: Model, cut: Cut, probe: Probe) -> Subject:
    return Subject(
        cut.original,
        cut.regions,
        probe.score,
        len(job.targets),
        job.budget - probe.calls + 1,
        job.settings.seed,
        job.settings.steps,
        lambda: probe.path(cut.original, cut.regions),
        model.tokenizer,
    )


def _with_noise(estimate: Estimate, noise: float, calls: int) -> Estimate:
    """No difference between two means of that many draws has an error below 2σ / √calls."""
    least = 2 * noise / np.sqrt(calls)
    warning = (
        f"The model is random: its score on this very input varies by {noise:.2g} from call to call, and the "
        "prediction is one draw. If that is not meant, switch off its dropout or sampling."
    )
    stderr = (
        None
        if estimate.stderr is None
        else np.maximum(estimate.stderr, noise * np.sqrt(2) if estimate.exact else least)
    )
    return replace(estimate, stderr=stderr, exact=False, warnings=(warning, *estimate.warnings))


def _against_nothing(probe: Probe) -> list[Estimate]:
    """A lone word cannot be rearranged; its effect is the difference from no word at all."""
    empty = probe.ask(np.array([[-1]]))[0]
    return [
        Estimate(np.array([output - baseline]), np.zeros(1), baseline=baseline, exact=True)
        for output, baseline in zip(probe.outputs, empty, strict=True)
    ]
