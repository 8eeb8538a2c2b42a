"""Shapley values and interactions from every coalition on every reference."""

import numpy as np

from rle_cli.core import LAYOUT_TYPE, Array, Estimate, Game, Interactions, ScoreLayouts, layouts_of
from rle_cli.estimators.enumeration import Enumeration, all_coalitions


def exact_cost(game: Game) -> int:
    """The calls that enumeration takes. The full coalition is the same input on every reference."""
    return (2**game.n_parts - 1) * game.n_references + 1


def exact_shapley(score: ScoreLayouts, n_parts: int, references: Array) -> list[Estimate]:
    """One estimate for each target, with errors of 0, on (k,) references."""
    coalitions = all_coalitions(n_parts)
    layouts = layouts_of(coalitions[:, None], references.astype(LAYOUT_TYPE)[:, None])  # (2ⁿ, k, n)
    scores = score(layouts.reshape(-1, n_parts)).reshape(len(coalitions), len(references), -1)
    return [from_every_coalition(coalitions, worths) for worths in scores.mean(axis=1).T]


def from_every_coalition(coalitions: Array, worths: Array) -> Estimate:
    """The estimate from all (2ⁿ, n) coalitions, the empty one first, and their (2ⁿ,) mean scores."""
    values, matrix = Enumeration(coalitions, worths).shapley_interactions()
    pairs = Interactions.from_matrix("together", matrix, np.zeros_like(matrix), own=True)
    baseline = float(worths[0])
    return Estimate(values, np.zeros_like(values), (pairs,), baseline=baseline, exact=True, algorithm="enumeration")
