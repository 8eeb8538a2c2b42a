"""Carrying values for another package's tokens over to rle's parts."""

from collections.abc import Iterable

import numpy as np

from rle_cli.core import Array


def span_sums(tokens: Iterable[tuple[int, int, float]], spans: Array) -> Array:
    """Share each (start, end, value) among the parts that it overlaps, or give it to the nearest."""
    starts, ends = spans.T
    sums = np.zeros(len(spans))
    for start, end, value in tokens:
        overlap = np.minimum(ends, end) - np.maximum(starts, start)
        weights = overlap.clip(0) if overlap.max() > 0 else overlap == overlap.max()
        sums += value * weights / weights.sum()
    return sums
