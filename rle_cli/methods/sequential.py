"""Sampling in rounds until the errors are small enough."""

from collections.abc import Callable

from rle_cli.core import Estimate

Tolerance = float | Callable[[Estimate], float] | None  # the largest error to allow, which may follow the estimate


def sample_until(
    estimate: Callable[[int], list[Estimate]], first: int, most: int, tolerance: Tolerance
) -> list[Estimate]:
    """`estimate(count)` uses the first `count` samples; those already scored cost nothing again."""
    if not tolerance:
        return estimate(most)
    allowed, count = tolerance if callable(tolerance) else lambda _: tolerance, min(first, most)
    while True:
        estimates = estimate(count)
        excess = max(found.stderr.max() / allowed(found) for found in estimates if found.stderr is not None)
        if excess <= 1 or count == most:
            return estimates
        # Errors fall with the root of the count. The bounds keep the rounds few and the overshoot small.
        count = min(most, int(count * min(max(min(excess, 2) ** 2, 1.25), 3)))
