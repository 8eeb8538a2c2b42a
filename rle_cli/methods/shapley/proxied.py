"""Shapley values and interactions, read off a proxy of the model.

The references are dealt into groups. Each group has its own coalitions, which are scored on all its references, and a
proxy of its own. The proxies are averaged. Parts that seem to be dummies are then tried directly, since a proxy never
gives exactly 0.
"""

from dataclasses import replace

import numpy as np

from rle_cli.core import Array, Estimate, Game, Interactions, layouts_of
from rle_cli.estimators import streams
from rle_cli.estimators.coalitions import collect_rows, random_coalitions, with_complements
from rle_cli.estimators.effects import Presence, subsets
from rle_cli.estimators.one_thread import one_thread
from rle_cli.estimators.proxy.fit import AveragedProxy, fit_proxy
from rle_cli.estimators.proxy.tuning import TUNING as PROXY_TUNING
from rle_cli.estimators.stopping import (
    FixedRounds,
    GrowingRounds,
    StoppingRule,
    attribution_progress,
    rule_for_tolerance,
    sample_until_settled,
)
from rle_cli.methods.shapley.efficiency import adding_up_to
from rle_cli.methods.shapley.tuning import TUNING

_ANY_CHANCE = (0, 1)  # a uniform chance of keeping each part makes all sizes of coalition equally likely
_ROUNDING = 1e-13  # of the scores' size
_DEFAULT_RULE = StoppingRule(relative=TUNING.negligible_error)


def affordable_coalitions(game: Game, n_references: int) -> int:
    """How many coalitions each reference gets, an even number; or 0 if a proxy is not the better algorithm."""
    n = game.n_parts
    calls = int(game.budget * (1 - TUNING.dummy_share) - 1)
    count = calls // n_references + 1  # the full coalition costs nothing more
    group_size = n_references / _group_count(count, n_references)
    needed_per_part = np.clip(
        group_size, TUNING.fewest_coalitions_per_part, TUNING.coalitions_per_part_for_large_groups
    )
    if n > TUNING.most_proxy_parts or count < needed_per_part * n:
        return 0
    return min(count, 2**n) // 2 * 2


def proxied_shapley(game: Game, references: Array) -> list[Estimate]:
    """One estimate for each target, on (k,) references."""
    most = affordable_coalitions(game, len(references))
    groups = np.array_split(references, _group_count(most, len(references)))

    def fit_first(count: int) -> list[Estimate]:
        coalitions = [_draw(game, count // 2 * 2, number) for number in range(len(groups))]
        by_target = _score_groups(game, coalitions, groups)
        return [_estimate(coalitions, scores) for scores in by_target]

    rounds: GrowingRounds | FixedRounds
    if game.tolerance:
        rounds = GrowingRounds(first=TUNING.fewest_coalitions_per_part * game.n_parts, most=most)
    else:
        rounds = FixedRounds([PROXY_TUNING.samples_in_a_fit], most)
    rule = rule_for_tolerance(game.tolerance) or _DEFAULT_RULE
    estimates, _ = sample_until_settled(fit_first, attribution_progress, rounds, rule)

    dummies = _find_dummies(game, references, estimates)
    return [_with_zeros(estimate, is_dummy) for estimate, is_dummy in zip(estimates, dummies, strict=True)]


def _group_count(n_coalitions: int, n_references: int) -> int:
    return int(np.clip(TUNING.fitted_coalitions // n_coalitions, 1, n_references))


def _draw(game: Game, count: int, group_number: int) -> Array:
    """(count, n) the empty and the full coalition, and then random ones, each with its complement."""
    rng = streams.PROXY_COALITIONS.generator(game.seed, group_number)

    def draw_more(size: int) -> Array:
        return with_complements(random_coalitions(size, game.n_parts, _ANY_CHANCE, rng))

    empty_and_full = with_complements(np.zeros((1, game.n_parts), dtype=bool))
    return collect_rows(empty_and_full, draw_more, count)


def _score_groups(game: Game, coalitions: list[Array], groups: list[Array]) -> list[list[Array]]:
    """Score each group's (m, n) coalitions on its references. By target and then by group: (m, references) scores."""
    layouts = [
        layouts_of(group_coalitions[:, None], group[:, None]).reshape(-1, game.n_parts)
        for group_coalitions, group in zip(coalitions, groups, strict=True)
    ]
    scores = game.score(np.vstack(layouts))
    group_ends = np.cumsum([len(group_layouts) for group_layouts in layouts])[:-1]
    m = len(coalitions[0])
    return [[by_group.reshape(m, -1) for by_group in np.split(target_scores, group_ends)] for target_scores in scores.T]


@one_thread()
def _estimate(coalitions: list[Array], scores: list[Array]) -> Estimate:
    """One target's estimate, from each group's (m, n) coalitions and (m, references) scores."""
    n = coalitions[0].shape[1]
    all_scores = np.hstack(scores)
    are_probabilities = all_scores.min() >= 0 and all_scores.max() <= 1
    proxies = []
    for group_coalitions, group_scores in zip(coalitions, scores, strict=True):
        probabilities = group_scores if are_probabilities else None
        proxies.append(fit_proxy(group_coalitions, group_scores.mean(axis=1), probabilities=probabilities))
    proxy = AveragedProxy(proxies, weights=[group_scores.shape[1] for group_scores in scores])

    presence = Presence.uniform(0, 1, n)
    values, stderr = proxy.effects(subsets(range(n), 1), presence)
    members = subsets(range(n), 2)
    pairs = Interactions("together", members, *proxy.effects(members, presence.shapley_taylor()))
    baseline, output = all_scores[:2].mean(axis=1)
    return adding_up_to(output - baseline, Estimate(values, stderr, (pairs,), baseline, algorithm="proxy"))


def _find_dummies(game: Game, references: Array, estimates: list[Estimate]) -> Array:
    """(targets, n) the parts whose values are within noise, and whose flipping changed nothing in any trial."""
    n = game.n_parts
    values = np.array([estimate.attributions for estimate in estimates])
    stderr = np.array([estimate.stderr for estimate in estimates])
    distances = np.abs(values) / (TUNING.dummy_errors * stderr + 1e-300)  # from zero; under 1 is within noise
    nearest = distances.min(axis=0)

    calls = int(game.budget * TUNING.dummy_share)
    most_suspects = max(calls // TUNING.fewest_dummy_trials - 1, 0)
    suspects = np.argsort(nearest, kind="stable")[: min(np.count_nonzero(nearest < 1), most_suspects)]
    is_unchanged = np.zeros(values.shape, dtype=bool)
    if len(suspects) == 0:
        return is_unchanged

    # A trial scores one random coalition as it is, and then with each suspect flipped.
    n_trials = min(calls // (len(suspects) + 1), TUNING.most_dummy_trials)
    rng = streams.DUMMY_TRIALS.generator(game.seed)
    coalitions = random_coalitions(n_trials, n, _ANY_CHANCE, rng)
    trial_references = rng.choice(references, n_trials)
    flips = np.vstack([np.zeros(n, dtype=bool), np.eye(n, dtype=bool)[suspects]])
    layouts = layouts_of(flips[:, None] ^ coalitions, trial_references[:, None])
    scores = game.score(layouts.reshape(-1, n)).reshape(len(flips), n_trials, -1)

    changes = np.abs(scores[1:] - scores[0])  # (suspects, trials, targets)
    is_unchanged[:, suspects] = (changes <= _ROUNDING * np.abs(scores).max()).all(axis=1).T
    return is_unchanged & (distances < 1)


def _with_zeros(estimate: Estimate, is_dummy: Array) -> Estimate:
    """The estimate with 0 for the (n,) dummies and for their pairs. They keep their errors."""
    (pairs,) = estimate.interactions
    has_dummy = is_dummy[pairs.members].any(axis=1)
    zeroed = replace(
        estimate,
        attributions=np.where(is_dummy, 0.0, estimate.attributions),
        interactions=(replace(pairs, values=np.where(has_dummy, 0.0, pairs.values)),),
    )
    return adding_up_to(estimate.attributions.sum(), zeroed)
