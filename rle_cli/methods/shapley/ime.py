"""IME (Štrumbelj and Kononenko, 2010): Shapley values, with pairwise Shapley interactions.

Pairs get the Shapley-Taylor index (Sundararajan et al., 2020), as in shap's exact explainer: half
in each of a pair's two cells, and each part's effect alone on the diagonal, so that a row sums to
the part's attribution.
"""

import sys
from dataclasses import replace
from functools import partial

import numpy as np

from rle_cli.core import Array, Estimate, Game
from rle_cli.errors import MisfitError
from rle_cli.methods.checks import check_calls, checks_of_parts
from rle_cli.methods.shapley.exact import exact_shapley
from rle_cli.methods.shapley.proxied import affordable_sets, is_settled, proxied_shapley, shared_out
from rle_cli.methods.shapley.walks import FEWEST_WALKS, sampled_shapley, walk_cost
from rle_cli.notices import Notice

_TREE_ROUNDING = 1e-5  # of the scores' size; libraries keep their leaves in float32


def explain(question: Game) -> list[Estimate]:
    n, budget = question.n, question.budget
    # A random model has no exact values: only repeated draws show its errors.
    exact_cost = (2**n - 1) * question.references + 1 if question.noise is None else sys.maxsize
    # A tolerance asks for the cheapest answer that is good enough, which a large table's exact one is not.
    if exact_cost <= (min(budget, 100 * walk_cost(n)) if question.tolerance and n > 2 else budget):
        estimates, spare = exact_shapley(question.ask, n, np.arange(question.references)), budget - exact_cost
    else:
        # The baseline takes one call for each background row, and gets at most a quarter of the budget.
        drawn = np.random.default_rng([question.seed, 0]).permutation(question.references)[: max(1, budget // 4)]
        spare = budget - 1 - (question.noise is not None) - len(drawn) - FEWEST_WALKS * walk_cost(n)
        if spare < 0:
            needed = FEWEST_WALKS * walk_cost(n) + 1 + (question.noise is not None)
            needed = min(exact_cost, needed + min(question.references, needed // 3 + 1))
            # The budget here is what is left after the untouched input was asked twice.
            raise MisfitError(f"--permutations is too few for ime on {n} parts; give at least {needed + 1}")
        spare = min(spare, check_calls(question))
        estimates = _sampled(replace(question, budget=budget - spare), drawn)
    foretellers = [partial(np.dot, b=estimate.attributions) for estimate in estimates]
    return checks_of_parts(question, estimates, foretellers, min(spare, check_calls(question)))


def _sampled(question: Game, references: Array) -> list[Estimate]:
    if question.noise is not None:
        # All walks share one draw of the input and one of each reference, and each part gets 1/n of either.
        shared = question.noise * np.sqrt(1 + 1 / len(references)) / question.n
        estimates = [
            replace(own, stderr=np.hypot(np.asarray(own.stderr), error))
            for own, error in zip(sampled_shapley(question, references), shared, strict=True)
        ]
    else:
        route = proxied_shapley if affordable_sets(question, len(references)) else sampled_shapley
        estimates = route(question, references)
        if question.tree_values and not all(map(is_settled, estimates)):
            candidates = question.tree_values(references)
            estimates = [_made_exact(estimate, candidates) for estimate in estimates]
    if len(references) == question.references:
        return estimates
    note = (
        f"The budget covers {len(references):,} of the {question.references:,} background rows, drawn at "
        f"random; --permutations {4 * question.references} covers them all."
    )
    return [replace(estimate, notices=(Notice("background", note),)) for estimate in estimates]


def _made_exact(estimate: Estimate, candidates: Array) -> Estimate:
    """With the row of (outputs, n) exact values that answers the question which was sampled, if one does: it has
    the same sum, and lies within the errors. A link function, or a split that the library misreads, fails that."""
    sampled, stderr = estimate.attributions, np.asarray(estimate.stderr)
    rounding = _TREE_ROUNDING * (abs(estimate.baseline or 0) + np.abs(sampled).sum())
    for values in sorted(candidates, key=lambda values: np.linalg.norm(values - sampled))[:1]:
        is_near = np.linalg.norm(values - sampled) <= 3 * np.linalg.norm(stderr) + rounding
        if is_near and abs(values.sum() - sampled.sum()) <= rounding:
            return shared_out(
                replace(estimate, attributions=values, stderr=0 * stderr, algorithm="trees"), sampled.sum()
            )
    return estimate
