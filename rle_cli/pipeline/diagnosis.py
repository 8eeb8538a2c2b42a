"""What a user should know before trusting an estimate."""

from rle_cli.core import Estimate
from rle_cli.settings import Scale, Settings
from rle_cli.stats import above_noise

# Outputs that span less than this have not moved beyond float32's rounding, or beyond interest.
_STILL = {"probability": 1e-5, "log-odds": 1e-4}
_LOW_FIDELITY = 0.5
_NO_FIDELITY = 0.05
_LARGEST_GAP = 0.05


def stood_still(output_range: float, output: float, scale: Scale) -> bool:
    return output_range <= _STILL.get(scale, 1e-6 * abs(output))


def diagnose(estimate: Estimate, settings: Settings, still: bool) -> tuple[bool, list[str]]:
    """Whether there is any signal, and the warnings."""
    if still:
        return False, [
            "No signal: the model's output did not move. It ignores this input or is saturated; try another "
            "--target, or a model that returns logits."
        ]
    fidelity, stderr = estimate.fidelity, estimate.stderr
    none_stands_out = not estimate.attributions.any() or (
        stderr is not None and not above_noise(estimate.attributions, stderr).any()
    )
    remedy = "or --method rle" if settings.method == "rle-paper" else "fewer parts (--grid, --unit) or --method ime"
    if fidelity is not None and fidelity < _NO_FIDELITY and (none_stands_out or fidelity <= 0):
        return False, [
            f"No signal: nothing in the fit stands above noise (held-out R² {fidelity:.2f}). Try more --permutations, "
            f"{remedy}.",
            *estimate.warnings,
        ]
    notes = []
    if fidelity is not None and fidelity < _LOW_FIDELITY:
        notes.append(
            f"Low fidelity (held-out R² {fidelity:.2f}): the fit misses much of what the model does. Try more "
            f"--permutations, {remedy}."
        )
    if settings.tolerance and stderr is not None and stderr.max() > settings.tolerance:
        notes.append(
            f"The budget ran out at a standard error of {stderr.max():.3g}, above --tolerance; raise --permutations."
        )
    return True, [*notes, *estimate.warnings]


def is_diagnosis(warning: str) -> bool:
    """Whether `diagnose` wrote it, so that a refit replaces it."""
    return warning.startswith(("No signal:", "Low fidelity", "The budget ran out"))


def check_completeness(estimate: Estimate, output: float) -> tuple[float, list[str]]:
    """A gradient method's integration error, with a warning if it is large."""
    change = output - (estimate.baseline or 0)
    gap = float(estimate.attributions.sum() - change)
    if abs(gap) <= _LARGEST_GAP * abs(change) + 1e-4:
        return gap, []
    return gap, [f"The attributions miss the output's change of {change:.3g} by {gap:.3g}; raise --steps."]
