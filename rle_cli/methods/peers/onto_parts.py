"""Carrying values for another package's tokens over to rle's parts."""

from collections.abc import Iterable

import numpy as np

from rle_cli.core import Array


def span_sums(tokens: Iterable[tuple[int, int, float]], spans: Array) -> Array:
    """(n,) each token's (start, end, value), shared among the (n, 2) spans it overlaps, or given to the nearest."""
    starts, ends = spans.T
    sums = np.zeros(len(spans))
    for start, end, value in tokens:
        overlaps = np.minimum(ends, end) - np.maximum(starts, start)  # a negative one is a distance
        weights = overlaps.clip(0)
        if not weights.any():
            weights = np.where(overlaps == overlaps.max(), 1, 0)
        sums += value * weights / weights.sum()
    return sums
