"""The steps in their order: deletions, direct edits of the leading interactions, shuffles, the fit, and checks."""

import numpy as np

from rle_cli.core import Array, Estimate, Game, Geometry, layouts_of
from rle_cli.estimators import streams
from rle_cli.estimators.one_thread import one_thread
from rle_cli.estimators.proxy.cross_fitting import cross_fit_proxy
from rle_cli.estimators.stopping import GrowingRounds, GrowingSample, attribution_progress, sample_until_settled
from rle_cli.methods.checks.steps import with_checks
from rle_cli.methods.rle.text import deletions, order
from rle_cli.methods.rle.text.budget import Budget
from rle_cli.methods.rle.text.fit import Samples, fit_samples
from rle_cli.methods.rle.text.progress import deletions_progress, shuffles_progress


def explain(game: Game) -> list[Estimate]:
    """One estimate for each target. All targets share the same calls."""
    budget = Budget(game)
    sample = GrowingSample(game.score)

    drawn = deletions.draw(game, budget.deletions, streams.WORD_DELETIONS.generator(game.seed))
    drafts, n_deletions = _score_deletions(game, budget, sample, drawn)

    coalitions = drawn[:n_deletions]
    for draft in drafts:
        edits = deletions.direct_edits(draft.interactions, coalitions, budget.edits // len(drafts))
        coalitions = np.vstack([coalitions, edits])

    n_edits = len(coalitions) - n_deletions
    most_shuffles = budget.shuffles(n_deletions, n_edits, stopped_early=n_deletions < len(drawn))
    orders = _choose_shuffles(game, budget, drafts, most_shuffles)

    layouts = layouts_of(coalitions)
    scores = sample.scores(layouts)
    order_scores = game.score(orders)
    estimates = []
    surrogates = []
    for target in range(len(drafts)):
        samples = {
            "layouts": layouts,
            "drawn_count": np.array(n_deletions),
            "orders": orders,
            "run_count": np.array(game.runs),
            "is_random": np.array(game.is_random),
            "scores": scores[:, target],
            "order_scores": order_scores[:, target],
            "noise": np.array(0.0 if game.noise is None else game.noise[target]),
        }
        estimate, proxy = fit_samples(samples, game.geometry)
        estimates.append(estimate)
        surrogates.append(proxy.predict)
    return with_checks(game, estimates, surrogates)


def refit(samples: Samples, geometry: Geometry, picture: None) -> Estimate:
    """One target's estimate from its stored samples."""
    estimate, _ = fit_samples(samples, geometry)
    return estimate


def _score_deletions(game: Game, budget: Budget, sample: GrowingSample, drawn: Array) -> tuple[list[Estimate], int]:
    """Score the (m, n) coalitions until the fits settle. Returns each target's draft, and how many were scored."""

    def draft_from_first(count: int) -> list[Estimate]:
        scores = sample.scores(layouts_of(drawn[:count]))
        return [_deletions_draft(drawn[:count], target_scores, game.is_random) for target_scores in scores.T]

    progress = deletions_progress if budget.waits_for_interactions else attribution_progress
    rounds = GrowingRounds(first=budget.first_deletions(), most=len(drawn))
    return sample_until_settled(draft_from_first, progress, rounds, budget.deletions_rule())


def _choose_shuffles(game: Game, budget: Budget, drafts: list[Estimate], most: int) -> Array:
    """(most or fewer, n) the orders that are worth scoring."""
    importance = np.sum([np.abs(draft.attributions) for draft in drafts], axis=0)
    orders = order.draw(game, importance, most, streams.WORD_SHUFFLES.generator(game.seed))

    def draft_from_first(count: int) -> list[Estimate]:
        if count == len(orders):  # nothing is left to decide, and the final fit comes next
            return []
        scores = game.score(orders[:count])
        return [
            _shuffles_draft(orders[:count], target_scores, draft.attributions, game.geometry)
            for target_scores, draft in zip(scores.T, drafts, strict=True)
        ]

    rounds = GrowingRounds(first=budget.first_shuffles(), most=len(orders))
    _, count = sample_until_settled(draft_from_first, shuffles_progress, rounds, budget.shuffles_rule())
    return orders[:count]


@one_thread()
def _deletions_draft(coalitions: Array, scores: Array, is_random: bool) -> Estimate:
    """As much of an estimate as the stopping rule and the later steps need."""
    proxy, _ = cross_fit_proxy(coalitions, scores, is_random, len(scores))
    attributions, stderr = deletions.attributions(proxy, coalitions.shape[1])
    return Estimate(attributions, stderr, tuple(deletions.together(proxy, attributions)))


@one_thread()
def _shuffles_draft(orders: Array, scores: Array, attributions: Array, geometry: Geometry) -> Estimate:
    """As much of an estimate as the stopping rule needs."""
    effects = order.fit(orders, scores, geometry, attributions, deletions.smallest_shown(attributions))
    return Estimate(attributions, interactions=(effects.adjacent,), order_range=order.score_range(scores))
