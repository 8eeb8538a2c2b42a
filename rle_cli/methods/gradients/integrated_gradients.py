"""Integrated Gradients (Sundararajan et al., 2017), through Captum."""

from collections.abc import Iterator

import torch
from captum.attr import IntegratedGradients

from rle_cli.core import Array, Estimate, WholeInput, region_sums

_POINTS_IN_A_BATCH = 5  # bounds the memory of a backward pass


def explain_image(whole: WholeInput[Array]) -> list[Estimate]:
    """Each pixel gets the sum over its channels, and each patch the sum of its pixels."""
    estimates = []
    for values, baseline in _integrate(whole):
        heatmap = values.sum(axis=2)
        estimates.append(Estimate(region_sums(heatmap, whole.part_locations), baseline=baseline, heatmap=heatmap))
    return estimates


def explain_text(whole: WholeInput[str]) -> list[Estimate]:
    """Each word gets the value of its gate."""
    return [Estimate(values, baseline=baseline) for values, baseline in _integrate(whole)]


def _integrate(whole: WholeInput) -> Iterator[tuple[Array, float]]:
    """For each target: its values, (H, W, 3) for a picture and (n,) for a text, and its score at the path's start."""
    function, start, end = whole.gradient_path()
    with torch.no_grad():
        baselines = function(start)[0].tolist()
    affordable_steps = (whole.budget - 2) // len(baselines)  # two calls went to the path's ends
    steps = max(2, min(whole.steps, affordable_steps))
    for target, baseline in enumerate(baselines):
        values = IntegratedGradients(function).attribute(
            end, start, target, n_steps=steps, internal_batch_size=_POINTS_IN_A_BATCH
        )
        yield values[0].detach().cpu().double().numpy(), baseline
