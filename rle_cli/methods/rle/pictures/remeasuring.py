"""Measuring the pairs that were shown again: on fresh samples and a colour that the method never uses."""

import functools
from collections.abc import Sequence

import numpy as np

from rle_cli.core import Array, Canvas
from rle_cli.methods.rle.pictures import arrangement, together

_TRIALS = 8


def remeasured(
    canvas: Canvas, regions: Array, shown: Sequence[tuple[str, list[int]]], colour: Sequence[int], seed: int
) -> list[float]:
    """Each (kind, members) pair's value."""
    n, rng = int(regions.max()) + 1, np.random.default_rng([seed, 0, 3])
    mover = arrangement.Mover(canvas, regions)
    # The half of all sets that have an even size. It confounds a pair only with the other n − 2 regions at once.
    present = (np.arange(2**n)[:, None] >> np.arange(n) & 1).astype(bool)
    present = present[present.sum(axis=1) % 2 == 0]

    @functools.cache
    def scores() -> Array:
        fill = np.full_like(canvas.picture, colour)
        return together.covered_scores(canvas, regions, present, fill[None], np.zeros(len(present), dtype=int))[:, 0]

    def value(kind: str, members: list[int]) -> float:
        if kind == "together":
            return float(4 * np.mean((2.0 * present[:, members] - 1).prod(axis=1) * scores()))
        trials = mover.trials(members, np.tile(colour, (_TRIALS, 1)), rng)
        return float(arrangement.contrasts(trials[..., 0]).mean())

    return [value(*pair) for pair in shown]
