"""rle-paper: Algorithm 1 of Borisov and Kasneci (2022), arXiv:2212.12374.

1. Fill every slot with a part drawn uniformly, with replacement.
2. Regress the score on which pairs are adjacent, by the lasso: score ≈ c + Σᵢⱼ wᵢⱼ [i is beside j].
3. Mirror the weights into a matrix. Its row means are the attributions.

Several runs' matrices are averaged, which is the paper's ensembling.
"""

from dataclasses import replace

import numpy as np

from rle_cli.core import Array, Estimate, Game, Geometry, Interactions, field_numbers
from rle_cli.estimators import streams
from rle_cli.estimators.regression.lasso import cross_validated_lasso
from rle_cli.methods.rle.adjacency import adjacency, pair_ids
from rle_cli.methods.rle.agreement import agreement
from rle_cli.methods.rle.shuffles import distinct_rows, full_shuffles

# The paper leaves the lasso's penalty open. It is cross-validated, because a fixed one zeroes everything on a
# saturated model. Five folds are the custom.
_FOLDS = 5


def explain(game: Game) -> list[Estimate]:
    """Shuffle, score, and fit each target."""
    per_run = (game.budget - 1) // game.runs
    fields = field_numbers(game.geometry)
    generators = [streams.SLOT_SHUFFLES.generator(game.seed, run) for run in range(game.runs)]
    layouts = np.vstack([full_shuffles(fields, per_run, rng) for rng in generators])
    runs = np.repeat(np.arange(game.runs), per_run)
    return [
        refit({"layouts": layouts, "scores": scores, "runs": runs}, game.geometry) for scores in game.score(layouts).T
    ]


def refit(samples: dict[str, Array], geometry: Geometry, picture: Array | None = None) -> Estimate:
    """One target's estimate, from (m, n) `layouts`, their (m,) `scores` and the (m,) `runs` that drew them."""
    matrices = []
    fidelities = []
    for run in np.unique(samples["runs"]):
        rows = samples["runs"] == run
        matrix, fidelity = _fit_run(samples["layouts"][rows], samples["scores"][rows], geometry.edges)
        matrices.append(matrix)
        if fidelity is not None:
            fidelities.append(fidelity)
    return replace(
        _estimate(np.mean(matrices, axis=0)),
        fidelity=float(np.mean(fidelities)) if fidelities else None,
        agreement=agreement([_estimate(matrix) for matrix in matrices]),
        samples=samples,
    )


def _estimate(matrix: Array) -> Estimate:
    pairs = Interactions.from_matrix("adjacent", matrix, own=True)
    return Estimate(matrix.mean(axis=1), interactions=(pairs,))


def _fit_run(layouts: Array, scores: Array, edges: Array) -> tuple[Array, float | None]:
    """The symmetric (n, n) matrix of weights, and its cross-validated R²."""
    n = layouts.shape[1]
    matrix = np.zeros((n, n))
    # Copies of a layout share a fold, or the held-out score would be of samples already seen.
    _, copy_of = distinct_rows(layouts)
    folds = copy_of % _FOLDS
    if np.ptp(scores) == 0 or folds.max() == 0:
        return matrix, None
    first, second = np.triu_indices(n, 1)
    terms = adjacency(layouts, edges)[:, pair_ids(first, second, n)]
    weights, fidelity = cross_validated_lasso(terms, scores, folds)
    matrix[first, second] = weights
    return matrix + matrix.T, fidelity
