"""Integrated Gradients (Sundararajan et al., 2017), through Captum."""

import torch
from captum.attr import IntegratedGradients

from rle_cli.core import Estimate, Subject, region_sums

_POINTS_IN_A_BATCH = 5


def explain(subject: Subject) -> list[Estimate]:
    function, start, end = subject.path()
    with torch.no_grad():
        baselines = function(start)[0].tolist()
    steps = max(2, min(subject.steps, (subject.budget - 2) // len(baselines)))
    estimates = []
    for target, baseline in enumerate(baselines):
        found = IntegratedGradients(function).attribute(
            end, start, target, n_steps=steps, internal_batch_size=_POINTS_IN_A_BATCH
        )
        values = found[0].detach().cpu().double().numpy()
        heatmap = None if isinstance(subject.original, str) else values.sum(axis=2)
        attributions = values if heatmap is None else region_sums(heatmap, subject.regions)
        estimates.append(Estimate(attributions, heatmap=heatmap, baseline=baseline))
    return estimates
