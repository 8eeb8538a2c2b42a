"""Shapley values and interactions from sampled permutations. The record names this algorithm `walks`.

The parts are revealed one at a time over one reference, in a random order and again in the reverse order (antithetic
sampling). Each call serves two parts, and each direction's gains add up to the input's score less the reference's.
Shapes use p for the number of permutations.
"""

import numpy as np

from rle_cli.core import LAYOUT_TYPE, Array, Estimate, Game, Interactions, layouts_of, untouched_layout
from rle_cli.estimators import streams
from rle_cli.estimators.stopping import (
    GrowingRounds,
    GrowingSample,
    attribution_progress,
    rule_for_tolerance,
    sample_until_settled,
)
from rle_cli.methods.shapley.control_variate import control_variate
from rle_cli.methods.shapley.paths import Paths
from rle_cli.methods.shapley.permutation_pairs import pair_matrix
from rle_cli.methods.shapley.stratified import StratifiedMean
from rle_cli.methods.shapley.tuning import TUNING

_SLOTS_AT_ONCE = 4_000_000  # bounds the memory of the layouts
_ROUNDING = 1e-9  # of the scores' size


def permutation_cost(n_parts: int) -> int:
    """The calls for one permutation and its reverse. Their two ends are known already."""
    return max(2 * (n_parts - 1), 1)


def calls_for_input(game: Game) -> int:
    """The calls for the untouched input. A random model's score of it is drawn once more."""
    return 2 if game.is_random else 1


def permutation_shapley(game: Game, references: Array) -> list[Estimate]:
    """One estimate for each target, on (k,) references that take turns."""
    n = game.n_parts
    references = references.astype(LAYOUT_TYPE)
    most = (game.budget - calls_for_input(game) - len(references)) // permutation_cost(n)
    all_ranks = streams.PERMUTATIONS.generator(game.seed).random((most, n)).argsort(axis=1).astype(LAYOUT_TYPE)
    turns = _turns(most, len(references))
    reference_scores = game.score(layouts_of(np.zeros((len(references), n), dtype=bool), references[:, None]))
    input_scores = game.score(untouched_layout(n)[None])

    def score_paths(ranks: Array, used: Array) -> Array:
        """(p, n + 1, targets) the scores from each reference to the input."""
        starts = reference_scores[used, None]
        ends = np.tile(input_scores, (len(ranks), 1, 1))
        return np.concatenate([starts, _scores_between(game, ranks, references[used]), ends], axis=1)

    # Each is given the permutations' numbers, and scores only the new ones.
    forward = GrowingSample(lambda rows: score_paths(all_ranks[rows], turns[rows]))
    backward = GrowingSample(lambda rows: score_paths(n - 1 - all_ranks[rows], turns[rows]))

    def fit_first(count: int) -> list[Estimate]:
        ranks = all_ranks[:count]
        used = turns[:count]
        scores = np.stack([forward.scores(np.arange(count)), backward.scores(np.arange(count))])
        return [
            estimate_from_paths(Paths(scores[..., target], ranks, used), reference_scores[:, target], game.seed)
            for target in range(scores.shape[-1])
        ]

    rounds = GrowingRounds(first=TUNING.first_look, most=most)
    estimates, _ = sample_until_settled(fit_first, attribution_progress, rounds, rule_for_tolerance(game.tolerance))
    return estimates


def _turns(n_permutations: int, n_references: int) -> Array:
    """(p,) each permutation's reference. In the end all get equally many, give or take one."""
    # The first pass repeats some references at once, so that the spread within a reference is known however few
    # permutations there are. The second pass brings the others level.
    is_repeat = np.arange(n_permutations) % TUNING.repeat_every == 1
    first_pass = np.cumsum(~is_repeat) - 1
    first_pass = first_pass[first_pass < n_references]
    second_pass = np.flatnonzero(np.bincount(first_pass) == 1)
    in_turn = np.arange(n_permutations) % n_references
    return np.concatenate([first_pass, second_pass, in_turn])[:n_permutations]


def _scores_between(game: Game, ranks: Array, references: Array) -> Array:
    """(p, n − 1, targets) the scores with 1 to n − 1 parts revealed, for (p, n) ranks and their (p,) references."""
    n = game.n_parts
    chunk_size = max(1, _SLOTS_AT_ONCE // n**2)
    chunks = []
    for start in range(0, len(ranks), chunk_size):
        rows = slice(start, start + chunk_size)
        revealed = ranks[rows, None, :] < np.arange(1, n)[:, None]
        layouts = layouts_of(revealed, references[rows, None, None])
        scores = game.score(layouts.reshape(-1, n))
        chunks.append(scores.reshape(len(layouts), n - 1, scores.shape[1]))
    return np.concatenate(chunks)


def estimate_from_paths(paths: Paths, reference_scores: Array, seed: int) -> Estimate:
    """One target's estimate. `reference_scores` is (k,), and includes references that no permutation used."""
    gains = paths.mean_gains() - control_variate(paths, streams.CONTROL_PERMUTATIONS.generator(seed))
    if paths.references.max() + 1 < len(reference_scores):
        gains = _moved_to_baseline(gains, reference_scores, paths.references)
    mean = StratifiedMean(paths.references, len(reference_scores))
    values, stderr = mean(gains)
    matrix, errors = pair_matrix(paths, gains, mean, np.abs(reference_scores).max())
    pairs = Interactions.from_matrix("together", matrix, errors, own=True)
    return Estimate(values, stderr, (pairs,), baseline=float(reference_scores.mean()), algorithm="walks")


def _moved_to_baseline(gains: Array, reference_scores: Array, used: Array) -> Array:
    """(p, n) gains that add up from the baseline, which also counts the references that no permutation used.

    Each permutation's gap to the baseline is shared out by the slope of each part's gain on that gap, as in a
    regression estimator. The slopes sum to 1, and a part that the model ignores gets none.
    """
    gaps = reference_scores.mean() - reference_scores[used]
    centred_gaps = gaps - gaps.mean()
    sizes = np.abs(gains).sum(axis=0)
    gaps_vary = np.abs(centred_gaps).max() > TUNING.least_reference_spread * abs(gaps.mean())
    if gaps_vary and np.ptp(gaps) > _ROUNDING * np.abs(reference_scores).max():
        shares = centred_gaps @ gains / (centred_gaps @ centred_gaps)
    elif sizes.any():  # the references that were used all score alike, and say nothing about the others
        shares = sizes / sizes.sum()
    else:
        shares = np.full(len(sizes), 1 / len(sizes))
    return gains - np.outer(gaps, shares)
