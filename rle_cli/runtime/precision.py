"""Whether an input's perturbed copies may run in 16 bits."""

import numpy as np

from rle_cli.core import layouts_of
from rle_cli.errors import InputError
from rle_cli.estimators import streams
from rle_cli.models.base import Model
from rle_cli.runtime.probe import Probe

_TRIAL_COPIES = 8  # each is asked in both precisions
_SMALLEST_BUDGET = 200  # below it, the trial costs more than 16 bits save
# Of the copies' spread. A fit leaves a third of that spread or more, so rounding stays the smaller part of its errors.
_LARGEST_ROUNDING = 0.25


def model_for_copies(probe: Probe, precision: str, budget: int, seed: int) -> Model:
    """The model in the precision that --precision asks for.

    `auto` takes 16 bits only where the result will have sampling error, and rounding adds little to it.
    """
    if precision != "auto":
        return probe.model.reduced() or probe.model
    is_exact = 2 ** len(probe.parts.names) <= budget
    if budget < _SMALLEST_BUDGET or is_exact or probe.is_random:
        return probe.model
    reduced = probe.model.reduced()
    if reduced and _rounds_little(probe, reduced, seed):
        return reduced
    return probe.model


def _rounds_little(probe: Probe, reduced: Model, seed: int) -> bool:
    present = streams.PRECISION_TRIAL.generator(seed).random((_TRIAL_COPIES, len(probe.parts.names))) < 0.5
    copies = probe.parts.build(layouts_of(present))
    outputs = probe.call_model(copies)
    probe.judge_outputs_by(outputs)
    try:
        scores = probe.target(outputs)
        rounded = probe.target(probe.call_model(copies, reduced))
    except InputError:  # not every network runs in 16 bits
        return False
    root_mean_square = np.sqrt(np.mean((rounded - scores) ** 2, axis=0))
    return bool((root_mean_square <= _LARGEST_ROUNDING * scores.std(axis=0)).all())
