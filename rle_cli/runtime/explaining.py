"""One job through its method."""

import time
from dataclasses import replace

import numpy as np

from rle_cli.core import Advance, Estimate, Game, Parts, WholeInput, ignore_progress
from rle_cli.errors import InputError, RleError, UsageError, cause
from rle_cli.methods.registry import check_size
from rle_cli.models.base import Model
from rle_cli.results.result import Result
from rle_cli.runtime.diagnosis import with_noise
from rle_cli.runtime.jobs import Job
from rle_cli.runtime.probe import Probe
from rle_cli.runtime.recording import make_explanation, model_sections
from rle_cli.targets.base import TargetRequest


def explain_job(job: Job, model: Model, parts: Parts | None = None, advance: Advance = ignore_progress) -> list[Result]:
    """One result for each target. `parts` saves the cutting when it was done ahead."""
    parts = parts or job.cut(model)
    check_size(job.method, job.budget, len(parts.names))
    if job.method.whole_input and job.method.reads_model and not parts.is_one_piece:
        raise UsageError(f"--method {job.settings.method} cannot keep fields or a template apart; use rle or ime")
    model = job.bind(model.for_gradients() if job.method.gradients else model, parts)
    # An answer's sentences are explained from the same calls, and go into each target's result.
    targets = [*job.targets, *range(1, len(model.answer_sentences) + 1)]
    probe = Probe(TargetRequest(model, job.settings, targets, job.method.scale), parts, advance)
    if job.budget > 2:
        probe.repeat(job.budget)
    if job.method.reads_model:
        probe.reduce_precision(job.budget, job.settings.seed)
    started = time.perf_counter()  # after the first call, which may have converted the model
    try:
        estimates = _estimates(job, model, probe)
    except RleError:
        raise
    except Exception as error:  # other packages' methods raise their own, and so does a model under autograd
        raise InputError(f"--method {job.settings.method} failed: {cause(error)}") from error
    if (noise := probe.noise) is not None:
        estimates = [with_noise(*entry, probe.calls) for entry in zip(estimates, noise, strict=True)]
    seconds = (time.perf_counter() - started) / len(job.targets)
    from_model = model_sections(model, probe, estimates[len(job.targets) :])
    picture = parts.original if job.modality.has_picture else None
    witness = None if job.card.is_fully_identified else probe.witness()
    results = []
    for position, estimate in enumerate(estimates[: len(job.targets)]):
        explanation = make_explanation(job, model, probe, position, estimate, from_model)
        heatmap = job.modality.heatmap(estimate, parts.geometry, picture)
        region_map = estimate.regions.slots if estimate.regions else None
        results.append(Result(explanation, picture, heatmap, estimate.samples, seconds, region_map, witness))
    return results


def _estimates(job: Job, model: Model, probe: Probe) -> list[Estimate]:
    parts, settings, budget = probe.parts, job.settings, job.budget - probe.calls + 1
    if len(parts.names) == 1 and job.modality.has_empty_input and not job.method.gradients:
        # A lone part cannot be rearranged; its effect is the difference from no part at all.
        ends = zip(probe.ask(np.array([[-1]]))[0], probe.outputs, strict=True)
        return [Estimate(np.array([full - empty]), np.zeros(1), baseline=empty, exact=True) for empty, full in ends]
    if job.method.whole_input:
        subject = WholeInput(
            parts.original, parts.places, probe.score, probe.path, len(probe.outputs), budget, settings.seed
        )
        return job.route.explain(replace(subject, steps=settings.steps, tokenizer=lambda: model.tokenizer))
    question = Game(
        probe.ask, parts.geometry, budget, settings.seed, parts.references, settings.tolerance, settings.runs
    )
    tree_values = parts.tree_values(model.tree_values) if model.tree_values else None
    question = replace(
        question,
        predict_edit=probe.attempt if parts.can_be_edited else None,
        tree_values=tree_values,
        is_prompt=job.card.generates,
    )
    return job.route.explain(replace(question, canvas=probe.canvas(), refine=settings.refine, noise=probe.noise))
