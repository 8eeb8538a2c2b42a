"""Algorithm 1 of Borisov and Kasneci (2022): full shuffles, adjacency, a Lasso, row means."""

import warnings
from dataclasses import replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV
from sklearn.model_selection import PredefinedSplit

from rle_cli.core import Array, Estimate, Question
from rle_cli.methods.adjacency import adjacency, mirrored, pair_ids
from rle_cli.methods.agreement import agreement
from rle_cli.methods.shuffles import distinct_rows, full_shuffles, run_generators

_FOLDS = 5


def explain(question: Question) -> list[Estimate]:
    share = (question.budget - 1) // question.runs
    generators = run_generators(question.seed, question.runs)
    layouts = np.vstack([full_shuffles(question.n, share, rng) for rng in generators])
    runs = np.repeat(np.arange(question.runs), share)
    return [
        fit({"layouts": layouts, "scores": scores, "runs": runs}, question.edges) for scores in question.ask(layouts).T
    ]


def fit(samples: dict[str, Array], edges: Array, ordered: bool = False) -> Estimate:
    """The mean of the runs' matrices, which is the paper's ensembling."""
    members = [samples["runs"] == run for run in np.unique(samples["runs"])]
    runs = [_lasso(samples["layouts"][rows], samples["scores"][rows], edges) for rows in members]
    relations = np.mean(np.array([run.relations for run in runs]), axis=0)
    fidelities = [run.fidelity for run in runs if run.fidelity is not None]
    return replace(
        runs[0],
        attributions=relations.mean(axis=1),
        relations=relations,
        fidelity=float(np.mean(fidelities)) if fidelities else None,
        agreement=agreement(runs),
        samples=samples,
    )


def _lasso(layouts: Array, scores: Array, edges: Array) -> Estimate:
    n = layouts.shape[1]
    # Copies of a layout share a fold, or the held-out score would be of samples already seen.
    folds = distinct_rows(layouts)[1] % _FOLDS
    spread = scores.std()
    if np.ptp(scores) == 0 or folds.max() == 0:
        return Estimate(np.zeros(n), relations=np.zeros((n, n)))
    features = adjacency(layouts, edges)[:, pair_ids(*np.triu_indices(n, 1), n)].astype(float)
    # The penalty comes from the data: a fixed one zeroes everything on a saturated model.
    model = LassoCV(alphas=15, eps=1e-2, cv=PredefinedSplit(folds), tol=1e-3)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(features.tocsc(), (scores - scores.mean()) / spread)
    relations = mirrored(model.coef_ * spread, n)
    held_out_error = np.average(model.mse_path_, axis=1, weights=np.bincount(folds)).min()
    return Estimate(relations.mean(axis=1), relations=relations, fidelity=float(1 - held_out_error))
