"""Drawing rearranged layouts.

Each sample is made from one row of one random array, so a larger budget extends a smaller one.
"""

import numpy as np

from rle_cli.core import LAYOUT_TYPE, Array, untouched_layout


def full_shuffles(fields: Array, count: int, rng: np.random.Generator) -> Array:
    """(count, n): every slot drawn uniformly, with replacement, from its own of the (n,) fields."""
    firsts, sizes = fields.searchsorted(fields), np.bincount(fields)[fields]
    return (firsts + rng.random((count, len(fields))) * sizes).astype(LAYOUT_TYPE)


def graded_shuffles(n: int, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Layouts whose slots are each redrawn at their sample's rate, and those (count,) rates."""
    draws = rng.random((count, n + 1))
    rates, slots = 1 - draws[:, :1], draws[:, 1:]
    # Given that a draw is below the rate, draw / rate is uniform again and picks the new part.
    layouts = np.where(slots < rates, slots / rates * n, untouched_layout(n))
    return layouts.astype(LAYOUT_TYPE), rates[:, 0]


def run_generators(seed: int, runs: int) -> list[np.random.Generator]:
    return [np.random.default_rng([seed, run]) for run in range(runs)]


def distinct_rows(layouts: Array) -> tuple[Array, Array]:
    """Where each distinct layout first stands, in order, and each row's number among them."""
    rows = np.ascontiguousarray(layouts).view(f"V{layouts.itemsize * layouts.shape[1]}").ravel()
    _, first, inverse = np.unique(rows, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return first[order], np.argsort(order)[inverse]
