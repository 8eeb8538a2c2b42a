"""Checks whose edits take out a game's own parts: words, or a row's columns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rle_cli.core import Array, Check, Estimate, Game, Predict
from rle_cli.estimators.one_thread import one_thread
from rle_cli.methods.checks.proposals import propose_sets
from rle_cli.methods.checks.search import FEWEST_CALLS, Surrogate, find_checks
from rle_cli.methods.checks.tuning import TUNING


def calls_for_checks(game: Game) -> int:
    """How much of the budget to set aside. A model without classes has no answer to change, and gets none."""
    if game.predict_edit is None or not game.predict_edit(None):
        return 0
    most = TUNING.most_prompt_calls if game.is_prompt else TUNING.most_calls
    return min(int(TUNING.budget_share * game.budget), most)


def with_checks(game: Game, estimates: list[Estimate], surrogates: Sequence[Surrogate], calls: int) -> list[Estimate]:
    """Each target's estimate with its checks, given its surrogate. The targets share the calls."""
    calls_per_target = calls // len(estimates)
    if game.predict_edit is None or calls_per_target < FEWEST_CALLS:
        return estimates
    checked = []
    for target, (estimate, surrogate) in enumerate(zip(estimates, surrogates, strict=True)):
        checks = _checks(game.predict_edit, target, estimate.attributions, surrogate, game.is_prompt, calls_per_target)
        checked.append(replace(estimate, checks=checks))
    return checked


def _checks(
    predict_edit: Predict,
    target: int,
    attributions: Array,
    surrogate: Surrogate,
    is_prompt: bool,
    calls: int,
) -> tuple[Check, Check]:
    leads = predict_edit(None)[target].leads
    # A removal should lower the score of a target that leads, and raise that of one that does not.
    direction = 1 if leads else -1
    with one_thread():
        to_remove = propose_sets(direction * attributions, lambda removed: -direction * surrogate(~removed))
        to_keep = propose_sets(attributions, surrogate)
    if is_prompt:  # an answer may need none of its context
        to_keep = np.vstack([np.zeros_like(to_keep[:1]), to_keep])
    return find_checks(lambda coalition: predict_edit(coalition)[target], surrogate, to_remove, to_keep, leads, calls)
