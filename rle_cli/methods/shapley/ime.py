"""IME (Štrumbelj and Kononenko, 2010): Shapley values, with pairwise Shapley interactions.

Pairs get the Shapley-Taylor index (Sundararajan et al., 2020), as in shap's exact explainer: half
in each of a pair's two cells, and each part's effect alone on the diagonal, so that a row sums to
the part's attribution.
"""

import sys
from dataclasses import replace

import numpy as np

from rle_cli.core import Estimate, Question
from rle_cli.errors import MisfitError
from rle_cli.methods.shapley.exact import exact_shapley
from rle_cli.methods.shapley.walks import FEWEST_WALKS, sampled_shapley, walk_cost
from rle_cli.notices import Notice


def explain(question: Question) -> list[Estimate]:
    n, budget = question.n, question.budget
    # A random model has no exact values: only repeated draws show its errors.
    exact_cost = (2**n - 1) * question.references + 1 if question.noise is None else sys.maxsize
    # A tolerance asks for the cheapest answer that is good enough, which a large table's exact one is not.
    if exact_cost <= (min(budget, 100 * walk_cost(n)) if question.tolerance and n > 2 else budget):
        return exact_shapley(question.ask, n, np.arange(question.references))
    # The baseline takes one call for each background row, and gets at most a quarter of the budget.
    references = np.random.default_rng([question.seed, 0]).permutation(question.references)[: max(1, budget // 4)]
    if (budget - 1 - len(references)) // walk_cost(n) < FEWEST_WALKS:
        needed = FEWEST_WALKS * walk_cost(n) + 1
        needed = min(exact_cost, needed + min(question.references, needed // 3 + 1))
        # The budget here is what is left after the untouched input was asked twice.
        raise MisfitError(f"--permutations is too few for ime on {n} parts; give at least {needed + 1}")
    estimates = sampled_shapley(question, references)
    if question.noise is not None:
        # All walks share one draw of the input and one of each reference, and each part gets 1/n of either.
        shared = question.noise * np.sqrt(1 + 1 / len(references)) / n
        estimates = [
            replace(own, stderr=np.hypot(np.asarray(own.stderr), error))
            for own, error in zip(estimates, shared, strict=True)
        ]
    if len(references) == question.references:
        return estimates
    note = (
        f"The budget covers {len(references):,} of the {question.references:,} background rows, drawn at "
        f"random; --permutations {4 * question.references} covers them all."
    )
    return [replace(estimate, notices=(Notice("background", note),)) for estimate in estimates]
