"""Which sets of parts are worth an edit."""

from collections.abc import Callable

import numpy as np

from rle_cli.core import Array
from rle_cli.methods.checks.tuning import TUNING


def propose_sets(effects: Array, promise: Callable[[Array], Array]) -> Array:
    """(k, n) sets of every size from 1 to n, by a beam search among the parts of the largest (n,) effects.

    `promise` ranks (m, n) sets, the best highest. Past the beam's largest size, a set is just the leading parts.
    """
    n = len(effects)
    ranked_parts = np.eye(n, dtype=bool)[np.argsort(-effects, kind="stable")]
    largest = min(n, TUNING.largest_beam_set)
    beam = np.zeros((1, n), dtype=bool)
    proposals: list[Array] = []
    for size in range(1, largest + 1):
        grown = _distinct((beam[:, None] | ranked_parts[: TUNING.beam_parts]).reshape(-1, n))
        grown = grown[grown.sum(axis=1) == size]
        beam = grown[np.argsort(-promise(grown), kind="stable")[: TUNING.beam_width]]
        proposals.append(beam)
    leading_parts = np.logical_or.accumulate(ranked_parts)
    return np.vstack([*proposals, leading_parts[largest:]])


def _distinct(sets: Array) -> Array:
    _, first = np.unique(np.packbits(sets, axis=1), axis=0, return_index=True)  # packed rows sort faster
    return sets[first]
