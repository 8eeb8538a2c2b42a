"""Drawing layouts whose slots are filled at random, with replacement.

Each sample is made from one row of one random array, so a larger budget extends a smaller one.
"""

import numpy as np

from rle_cli.core import LAYOUT_TYPE, Array, untouched_layout


def full_shuffles(fields: Array, count: int, rng: np.random.Generator) -> Array:
    """(count, n) layouts. Each slot gets a part drawn uniformly from its own field; `fields` is (n,) each slot's."""
    field_starts = fields.searchsorted(fields)
    field_sizes = np.bincount(fields)[fields]
    return (field_starts + rng.random((count, len(fields))) * field_sizes).astype(LAYOUT_TYPE)


def graded_shuffles(n_parts: int, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """(count, n) layouts and their (count,) rates. A sample draws a rate, and redraws each slot with that chance."""
    draws = rng.random((count, n_parts + 1))
    rates = 1 - draws[:, :1]
    slot_draws = draws[:, 1:]
    # Given that a draw is below the rate, draw / rate is uniform again, and picks the new part.
    layouts = np.where(slot_draws < rates, slot_draws / rates * n_parts, untouched_layout(n_parts))
    return layouts.astype(LAYOUT_TYPE), rates[:, 0]


def distinct_rows(layouts: Array) -> tuple[Array, Array]:
    """For (m, n) layouts: the (d,) rows where each distinct one first stands, and (m,) which of them each row is."""
    row_bytes = layouts.itemsize * layouts.shape[1]
    rows = np.ascontiguousarray(layouts).view(f"V{row_bytes}").ravel()  # whole rows compare faster as bytes
    _, first_rows, copy_of = np.unique(rows, return_index=True, return_inverse=True)
    by_appearance = np.argsort(first_rows)
    return first_rows[by_appearance], np.argsort(by_appearance)[copy_of]
