"""Drawing coalitions. With the same generator, a larger count extends a smaller one."""

from collections.abc import Callable

import numpy as np

from rle_cli.core import Array

# Rows are drawn in batches of one size whatever the count, which is what lets a larger count extend a smaller one.
_BATCH = 256


def random_coalitions(count: int, n_parts: int, kept_range: tuple[float, float], rng: np.random.Generator) -> Array:
    """(count, n). Each coalition draws a chance from `kept_range`, and keeps each part with that chance."""
    draws = rng.random((count, n_parts))
    chances = rng.uniform(*kept_range, size=(count, 1))
    return draws < chances


def collect_rows(first: Array, draw: Callable[[int], Array], count: int, distinct: bool = True) -> Array:
    """(count, n): the `first` rows, then those of `draw(batch size)`.

    With `distinct`, repeated rows are dropped, and `count` must not exceed the number of rows that can be drawn.
    """
    rows: list[Array] = []
    seen: set[bytes] = set()
    batch = first
    while len(rows) < count:
        for row in batch:
            if distinct and row.tobytes() in seen:
                continue
            seen.add(row.tobytes())
            rows.append(row)
        batch = draw(_BATCH)
    return np.array(rows[:count]).reshape(count, first.shape[1])


def with_complements(coalitions: Array) -> Array:
    """(m, n) -> (2m, n): each coalition, followed by its complement (antithetic sampling)."""
    return np.stack([coalitions, ~coalitions], axis=1).reshape(-1, coalitions.shape[1])


def as_signs(coalitions: Array) -> Array:
    """The same shape, with +1 for a present part and −1 for a masked one."""
    return 2.0 * coalitions - 1
