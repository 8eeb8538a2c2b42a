"""Algorithm 1 of Borisov and Kasneci (2022): full shuffles, adjacency, a Lasso, row means."""

import warnings
from dataclasses import replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV
from sklearn.model_selection import PredefinedSplit

from rle_cli.core import Array, Estimate, Game, Geometry, Interactions, field_numbers
from rle_cli.methods.rle.adjacency import adjacency, mirrored, pair_ids
from rle_cli.methods.rle.agreement import agreement
from rle_cli.methods.rle.shuffles import distinct_rows, full_shuffles, run_generators

_FOLDS = 5


def explain(question: Game) -> list[Estimate]:
    share = (question.budget - 1) // question.runs
    generators = run_generators(question.seed, question.runs)
    layouts = np.vstack([full_shuffles(field_numbers(question.geometry), share, rng) for rng in generators])
    runs = np.repeat(np.arange(question.runs), share)
    return [
        fit({"layouts": layouts, "scores": scores, "runs": runs}, question.geometry)
        for scores in question.ask(layouts).T
    ]


def fit(samples: dict[str, Array], geometry: Geometry, picture: Array | None = None) -> Estimate:
    """The mean of the runs' matrices, which is the paper's ensembling."""
    members = [samples["runs"] == run for run in np.unique(samples["runs"])]
    fits = [_lasso(samples["layouts"][rows], samples["scores"][rows], geometry.edges) for rows in members]
    fidelities = [fidelity for _, fidelity in fits if fidelity is not None]
    return replace(
        _estimate(np.mean([relations for relations, _ in fits], axis=0)),
        fidelity=float(np.mean(fidelities)) if fidelities else None,
        agreement=agreement([_estimate(relations) for relations, _ in fits]),
        samples=samples,
    )


def _estimate(relations: Array) -> Estimate:
    return Estimate(relations.mean(axis=1), None, (Interactions.from_matrix("adjacent", relations, own=True),))


def _lasso(layouts: Array, scores: Array, edges: Array) -> tuple[Array, float | None]:
    """The matrix, and its cross-validated R²."""
    n = layouts.shape[1]
    # Copies of a layout share a fold, or the held-out score would be of samples already seen.
    folds = distinct_rows(layouts)[1] % _FOLDS
    spread = scores.std()
    if np.ptp(scores) == 0 or folds.max() == 0:
        return np.zeros((n, n)), None
    features = adjacency(layouts, edges)[:, pair_ids(*np.triu_indices(n, 1), n)].astype(float)
    # The penalty comes from the data: a fixed one zeroes everything on a saturated model.
    model = LassoCV(alphas=15, eps=1e-2, cv=PredefinedSplit(folds), tol=1e-3)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(features.tocsc(), (scores - scores.mean()) / spread)
    relations = mirrored(model.coef_ * spread, n)
    held_out_error = np.average(model.mse_path_, axis=1, weights=np.bincount(folds)).min()
    return relations, float(1 - held_out_error)
