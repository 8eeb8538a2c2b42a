"""Each region's effect and each pair's, from sets of regions that are covered.

With xᵢ = ±1 for present and covered, the score is fitted as c + Σ aᵢxᵢ + Σ bᵢⱼxᵢxⱼ. Every set comes
with its complement under the same fill. The two scores' half-difference then holds the a's alone and
their mean the b's alone, so a pair is not blurred by how own effects vary from fill to fill.
"""

from dataclasses import replace

import numpy as np

from rle_cli.core import Array, Canvas, Interactions, RegionEffects, layouts_of
from rle_cli.methods.one_thread import one_thread
from rle_cli.methods.regression import least_squares
from rle_cli.methods.removal.sampling import with_complements

_SETS_A_FILL = 10
# A pair under this share of the strongest region's effect is not shown, however sure it is.
_SMALLEST_PAIR = 0.08
# After this share of their calls, the pairs have settled if a typical error is that small a share of the strongest.
_FIRST_LOOK, _FEWEST_CALLS, _SETTLED = 0.75, 150, 0.15


def draw_sets(n: int, calls: int, rng: np.random.Generator) -> Array:
    """(calls, n) which regions are present: each set, then its complement. None comes twice before all have come."""
    rounds = [rng.permutation(2 ** (n - 1)) for _ in range(calls // 2**n + 1)]
    return with_complements((np.concatenate(rounds)[: calls // 2, None] >> np.arange(n) & 1).astype(bool))


def draw_fills(calls: int, chances: Array, rng: np.random.Generator) -> Array:
    """(calls,) a few fills that take turns. Each one's level has to be fitted, so each serves many sets."""
    count = np.clip(calls // 2 // _SETS_A_FILL, 1, len(chances))
    return np.resize(rng.choice(len(chances), count, replace=False, p=chances), calls // 2).repeat(2).astype(np.int8)


def covered_scores(canvas: Canvas, regions: Array, present: Array, pictures: Array, fills: Array) -> Array:
    """(calls, targets)"""
    return canvas.asker(regions, pictures)(layouts_of(present, fills[:, None]))


def sample(
    canvas: Canvas, regions: Array, present: Array, pictures: Array, fills: Array, settles: bool
) -> tuple[Array, list[tuple[RegionEffects, Interactions]]]:
    """The scores of the sets, or of the first of them if the pairs have settled by then; and each target's fit."""
    first = max(int(_FIRST_LOOK * len(present)), _FEWEST_CALLS) // 2 * 2 if settles else len(present)
    rounds = []
    for rows in (slice(first), slice(first, None))[: 1 + (first < len(present))]:
        rounds.append(covered_scores(canvas, regions, present[rows], pictures, fills[rows]))
        scores = np.vstack(rounds)
        with one_thread():
            fits = [fit(regions, present[: len(scores)], fills[: len(scores)], column) for column in scores.T]
        if all(np.median(np.asarray(pairs.stderr)) <= _SETTLED * np.abs(pairs.values).max() for _, pairs in fits):
            break
    return scores, fits


def fit(regions: Array, present: Array, fills: Array, scores: Array) -> tuple[RegionEffects, Interactions]:
    signs = 2.0 * present[::2] - 1
    members = np.column_stack(np.triu_indices(signs.shape[1], 1))
    levels = fills[::2, None] == np.unique(fills)
    own = least_squares(signs, (scores[::2] - scores[1::2]) / 2)
    joint = least_squares(np.hstack([signs[:, members].prod(axis=2), levels]), (scores[::2] + scores[1::2]) / 2)
    # The fills' levels say nothing about the picture, so they earn no credit.
    spread = np.var(scores - (np.bincount(fills, scores) / np.maximum(np.bincount(fills), 1))[fills])
    missed = np.mean(own.left_out**2 + joint.left_out**2)
    effects, pairs = 2 * own.coefficients, slice(len(members))
    found = RegionEffects(regions, effects, 2 * own.stderr, float(1 - missed / spread) if spread > 0 else 0.0)
    family = Interactions("together", members, 4 * joint.coefficients[pairs], 4 * joint.stderr[pairs], of="regions")
    return found, replace(family, smallest=_SMALLEST_PAIR * np.abs(effects).max(), freedom=joint.freedom)


def foretold(present: Array, effects: Array, pairs: Interactions) -> Array:
    """The fit's score for any sets, up to a constant."""
    signs = 2.0 * present - 1
    return signs @ effects / 2 + signs[:, pairs.members].prod(axis=2) @ pairs.values / 4
