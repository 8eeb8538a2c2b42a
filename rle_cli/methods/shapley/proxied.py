"""Shapley values and interactions read off a proxy of the model.

The references are dealt into teams. A team's sets are asked on all its references, and it gets a proxy of its own.
"""

from dataclasses import replace

import numpy as np

from rle_cli.core import Array, Estimate, Game, Interactions, layouts_of
from rle_cli.methods.one_thread import one_thread
from rle_cli.methods.removal.effects import Rates, subsets
from rle_cli.methods.removal.proxy import SAMPLES_IN_A_FIT, Averaged, fit_proxy
from rle_cli.methods.removal.sampling import at_rates, drawn_sets, with_complements
from rle_cli.methods.sequential import sample_until

# With more parts, or fewer sets for each, walks are quicker and as good. They gain from every further reference,
# and a proxy only from every team, so large teams need more sets.
_MOST_PARTS, _FEWEST_SETS_A_PART, _SETS_A_PART_FOR_LARGE_TEAMS = 40, 4, 12
_TRIAL_SHARE = 0.02  # of the budget, to try the parts that seem to be ignored
_FEWEST_TRIALS, _MOST_TRIALS = 3, 50
_SETTLED = 1e-4  # an error of this share of the largest value is not worth more calls


def affordable_sets(question: Game, references: int) -> int:
    """How many sets each reference gets; 0 if too few for a proxy."""
    n, sets = question.n, int(question.budget * (1 - _TRIAL_SHARE) - 1) // references + 1
    needed = np.clip(references / _team_count(sets, references), _FEWEST_SETS_A_PART, _SETS_A_PART_FOR_LARGE_TEAMS)
    return min(sets, 2**n) // 2 * 2 if n <= _MOST_PARTS and sets >= needed * n else 0


def _team_count(sets: int, references: int) -> int:
    return int(np.clip(3 * SAMPLES_IN_A_FIT // 2 // sets, 1, references))


def proxied_shapley(question: Game, references: Array) -> list[Estimate]:
    n, most = question.n, affordable_sets(question, len(references))
    teams = np.array_split(references, _team_count(most, len(references)))

    def estimate(count: int) -> list[Estimate]:
        sets = [_sets(n, count // 2 * 2, np.random.default_rng([question.seed, 3, k])) for k in range(len(teams))]
        layouts = [layouts_of(own[:, None], team[:, None]) for own, team in zip(sets, teams, strict=True)]
        scores = question.ask(np.vstack([own.reshape(-1, n) for own in layouts]))
        ends = np.cumsum([len(sets[0]) * len(team) for team in teams])[:-1]
        return [_read(sets, [own.reshape(len(sets[0]), -1) for own in np.split(column, ends)]) for column in scores.T]

    if question.tolerance:
        estimates = sample_until(estimate, _FEWEST_SETS_A_PART * n, most, question.tolerance)
    else:
        estimates = estimate(min(most, SAMPLES_IN_A_FIT))
        if most > SAMPLES_IN_A_FIT and not all(map(is_settled, estimates)):
            estimates = estimate(most)
    return list(map(_without, estimates, _ignored(question, references, estimates)))


def is_settled(estimate: Estimate) -> bool:
    return bool(np.max(np.asarray(estimate.stderr)) <= _SETTLED * np.abs(estimate.attributions).max())


def _sets(n: int, count: int, rng: np.random.Generator) -> Array:
    """No part and every part, then sets of evenly drawn sizes, each with its complement."""
    draw = at_rates(0, 1, n, rng)
    return drawn_sets(with_complements(np.zeros((1, n), dtype=bool)), lambda size: with_complements(draw(size)), count)


@one_thread()
def _read(sets: list[Array], scores: list[Array]) -> Estimate:
    """From each team's (m, n) sets and (m, references) scores."""
    n, everything = sets[0].shape[1], np.hstack(scores)
    is_chance = everything.min() >= 0 and everything.max() <= 1
    fits = [
        fit_proxy(own, found.mean(axis=1), by_reference=found if is_chance else None)
        for own, found in zip(sets, scores, strict=True)
    ]
    proxy, rates, pairs = (
        Averaged(fits, [found.shape[1] for found in scores]),
        Rates.uniform(0, 1, n),
        subsets(range(n), 2),
    )
    values, stderr = proxy.effects(subsets(range(n), 1), rates)
    family = Interactions("together", pairs, *proxy.effects(pairs, rates.shapley_taylor()))
    baseline, output = everything[:2].mean(axis=1)
    return shared_out(Estimate(values, stderr, (family,), baseline, algorithm="proxy"), output - baseline)


def _ignored(question: Game, references: Array, estimates: list[Estimate]) -> Array:
    """(targets, n): the parts whose values are within noise, and whose removal changed nothing in any trial."""
    n, rng = question.n, np.random.default_rng([question.seed, 4])
    nearness = np.array([np.abs(one.attributions) / (4 * np.asarray(one.stderr) + 1e-300) for one in estimates])
    ignored, calls = np.zeros(nearness.shape, dtype=bool), int(question.budget * _TRIAL_SHARE)
    quiet = np.argsort(nearness.min(axis=0), kind="stable")[: (nearness.min(axis=0) < 1).sum()]
    quiet = quiet[: max(calls // _FEWEST_TRIALS - 1, 0)]
    if len(quiet):
        trials = min(calls // (len(quiet) + 1), _MOST_TRIALS)
        flips = np.vstack([np.zeros(n, dtype=bool), np.eye(n, dtype=bool)[quiet]])
        layouts = layouts_of(flips[:, None] ^ at_rates(0, 1, n, rng)(trials), rng.choice(references, trials)[:, None])
        scores = question.ask(layouts.reshape(-1, n)).reshape(len(flips), trials, -1)
        ignored[:, quiet] = (np.abs(scores[1:] - scores[0]) <= 1e-13 * np.abs(scores).max()).all(axis=1).T
    return ignored & (nearness < 1)


def _without(estimate: Estimate, ignored: Array) -> Estimate:
    (pairs,) = estimate.interactions
    family = replace(pairs, values=pairs.values * ~ignored[pairs.members].any(axis=1))
    kept = replace(estimate, attributions=estimate.attributions * ~ignored, interactions=(family,))
    return shared_out(kept, estimate.attributions.sum())


def shared_out(estimate: Estimate, total: float) -> Estimate:
    """With values that add up to `total`, the least sure of them taking most of any gap, and with own effects that
    make each row of the pairs' matrix add up to its part's value."""
    (pairs,), stderr = estimate.interactions, np.asarray(estimate.stderr)
    shares = (stderr**2 + 1e-300) * (estimate.attributions != 0)
    values = estimate.attributions + (total - estimate.attributions.sum()) * shares / (shares.sum() or 1)
    return replace(estimate, attributions=values, interactions=(pairs.with_own_effects(values, stderr),))
