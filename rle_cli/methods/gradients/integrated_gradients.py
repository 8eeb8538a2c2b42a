"""Integrated Gradients (Sundararajan et al., 2017), through Captum."""

from collections.abc import Iterator

import torch
from captum.attr import IntegratedGradients

from rle_cli.core import Array, Estimate, WholeInput, region_sums

_POINTS_IN_A_BATCH = 5


def explain_image(subject: WholeInput[Array]) -> list[Estimate]:
    maps = [(values.sum(axis=2), baseline) for values, baseline in _integrate(subject)]
    return [Estimate(region_sums(heatmap, subject.places), baseline=base, heatmap=heatmap) for heatmap, base in maps]


def explain_text(subject: WholeInput[str]) -> list[Estimate]:
    return [Estimate(values, baseline=baseline) for values, baseline in _integrate(subject)]


def _integrate(subject: WholeInput) -> Iterator[tuple[Array, float]]:
    function, start, end = subject.path()
    with torch.no_grad():
        baselines = function(start)[0].tolist()
    steps = max(2, min(subject.steps, (subject.budget - 2) // len(baselines)))
    for target, baseline in enumerate(baselines):
        found = IntegratedGradients(function).attribute(
            end, start, target, n_steps=steps, internal_batch_size=_POINTS_IN_A_BATCH
        )
        yield found[0].detach().cpu().double().numpy(), baseline
