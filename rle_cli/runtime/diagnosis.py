"""What a user should know before trusting an estimate."""

from dataclasses import replace

import numpy as np

from rle_cli.core import Estimate
from rle_cli.methods.registry import Method
from rle_cli.notices import Notice
from rle_cli.settings import Scale
from rle_cli.stats import above_noise

# Outputs that span less than this have not moved beyond float32's rounding, or beyond interest.
_STILL = {"probability": 1e-5, "log-odds": 1e-4}
_LOW_FIDELITY = 0.5
_NO_FIDELITY = 0.05
_LARGEST_GAP = 0.05
DIAGNOSIS_CODES = ("no-signal", "low-fidelity", "tolerance")  # a refit replaces these


def stood_still(output_range: float, output: float, scale: Scale) -> bool:
    return output_range <= _STILL.get(scale, 1e-6 * abs(output))


def diagnose(estimate: Estimate, method: Method, tolerance: float | None, still: bool) -> tuple[bool, list[Notice]]:
    """Whether there is any signal, and the warnings."""
    if still:
        why = "It ignores this input or is saturated; try another --target, or a model that returns logits."
        return False, [Notice("no-signal", f"No signal: the model's output did not move. {why}")]
    fidelity, stderr, notices = estimate.fidelity, estimate.stderr, []
    tested, errors = estimate.attributions, stderr
    if regions := estimate.regions:  # they are what a picture's result shows
        fidelity, tested, errors = regions.fidelity, regions.effects, regions.stderr
    stands_out = tested.any() and (errors is None or above_noise(tested, errors).any())
    remedy = f"Try more --permutations, {method.remedy}."
    if (
        fidelity is not None
        and fidelity < _NO_FIDELITY
        and (fidelity <= 0 or not stands_out)
        and not estimate.map_stands_out
    ):
        message = f"No signal: nothing in the fit stands above noise (held-out R² {fidelity:z.2f}). {remedy}"
        return False, [Notice("no-signal", message), *estimate.notices]
    if fidelity is not None and fidelity < _LOW_FIDELITY:
        message = f"Low fidelity (held-out R² {fidelity:z.2f}): the fit misses much of what the model does. {remedy}"
        notices.append(Notice("low-fidelity", message))
    if tolerance and stderr is not None and stderr.max() > tolerance:
        reached = f"a standard error of {stderr.max():.3g}, above --tolerance"
        notices.append(Notice("tolerance", f"The budget ran out at {reached}; raise --permutations."))
    return True, [*notices, *estimate.notices]


def with_noise(estimate: Estimate, noise: float, calls: int) -> Estimate:
    """For a random model. No difference between two means of that many draws has an error below 2σ / √calls."""
    least = noise * np.sqrt(2) if estimate.exact else 2 * noise / np.sqrt(calls)
    message = (
        f"The model is random: its score on this very input varies by {noise:.2g} from call to call, and the "
        "prediction is one draw. If that is not meant, switch off its dropout or sampling."
    )
    stderr = None if estimate.stderr is None else np.maximum(estimate.stderr, least)
    return replace(estimate, stderr=stderr, exact=False, notices=(Notice("random-model", message), *estimate.notices))


def check_completeness(estimate: Estimate, output: float) -> tuple[float, list[Notice]]:
    """A gradient method's integration error, with a warning if it is large."""
    change = output - (estimate.baseline or 0)
    gap = float(estimate.attributions.sum() - change)
    if abs(gap) <= _LARGEST_GAP * abs(change) + 1e-4:
        return gap, []
    message = f"The attributions miss the output's change of {change:.3g} by {gap:.3g}; raise --steps."
    return gap, [Notice("integration-gap", message)]
