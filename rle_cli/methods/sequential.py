"""Sampling in rounds until the result has settled."""

from collections.abc import Callable

from rle_cli.core import Estimate

# (an estimate, how many times its samples the budget allows) -> how many times too large its errors still are
Rule = Callable[[Estimate, float], float]


def sample_until(
    estimate: Callable[[int], list[Estimate]], first: int, most: int, rule: Rule | float | None
) -> list[Estimate]:
    """`estimate(count)` uses the first `count` samples; those already scored cost nothing again.
    A number for a rule is the largest standard error to allow."""
    if not rule:
        return estimate(most)
    excess_of = rule if callable(rule) else lambda found, _: 0 if found.stderr is None else found.stderr.max() / rule
    count = min(first, most)
    while True:
        estimates = estimate(count)
        if count == most or (excess := max(excess_of(found, most / count) for found in estimates)) <= 1:
            return estimates
        # Errors fall with the root of the count. The bounds keep the rounds few and the overshoot small.
        count = min(most, int(count * min(max(min(excess, 2) ** 2, 1.25), 3)))
