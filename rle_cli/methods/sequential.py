"""Sampling in rounds until the errors are small enough."""

from collections.abc import Callable

from rle_cli.core import Estimate


def sample_until(
    estimate: Callable[[int], list[Estimate]], first: int, most: int, tolerance: float | None
) -> list[Estimate]:
    """`estimate(count)` uses the first `count` samples; those already scored cost nothing again."""
    count = min(first, most) if tolerance else most
    while True:
        estimates = estimate(count)
        worst = max(found.stderr.max() for found in estimates if found.stderr is not None)
        if not tolerance or worst <= tolerance or count == most:
            return estimates
        # Errors fall with the root of the count. The bounds keep the rounds few and the overshoot small.
        count = min(most, int(count * min(max(min(worst / tolerance, 2) ** 2, 1.25), 3)))
