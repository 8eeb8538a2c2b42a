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
            estimate_from_paths(Paths(scores[..., target], ranks, used), reference_scores[:, target], game)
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


def estimate_from_paths(paths: Paths, reference_scores: Array, game: Game) -> Estimate:
    """One target's estimate. `reference_scores` is (k,), and includes references that no permutation used.

    The errors are about all the game's references, of which those k may be a sample.
    """
    uncorrected = paths.mean_gains()
    gains = uncorrected - control_variate(paths, streams.CONTROL_PERMUTATIONS.generator(game.seed))
    mean = StratifiedMean(paths.references, game.n_references)
    if paths.references.max() + 1 < len(reference_scores):
        gaps = reference_scores.mean() - reference_scores[paths.references]
        shares, leverage = _shares_of_gaps(gains, gaps, reference_scores)
        gains = gains - np.outer(gaps, shares)
        values, stderr = mean(gains, uncorrected)
        # A regression estimator's variance in two-phase sampling (Cochran, 1977, §12.6).
        baseline_variance = reference_scores.var(ddof=1) * (1 / len(reference_scores) - 1 / game.n_references)
        stderr = np.sqrt(stderr**2 * (1 + leverage) + shares**2 * baseline_variance)
    else:
        values, stderr = mean(gains, uncorrected)
    matrix, errors = pair_matrix(paths, gains, mean, np.abs(reference_scores).max())
    pairs = Interactions.from_matrix("together", matrix, errors, own=True)
    baseline = float(reference_scores.mean())
    return Estimate(values, mean.with_floor(stderr), (pairs,), baseline=baseline, algorithm="walks")


def _shares_of_gaps(gains: Array, gaps: Array, reference_scores: Array) -> tuple[Array, float]:
    """Each part's (n,) share of the (p,) gaps between the permutations' references and the baseline.

    The baseline also counts references that no permutation used, and the (p, n) gains must add up from it. A share is
    the slope of the part's gain on the gap. Few references, or ones that score alike, say little about that, so a ridge
    pulls it toward the part's share of all the gains. The shares sum to 1, and a part that the model ignores gets none.

    Also returns the leverage: what the slopes' own error adds to a mean's variance, as a multiple of it.
    """
    sizes = np.abs(gains).sum(axis=0) + 1e-300
    rounding = _ROUNDING * np.abs(reference_scores).max()
    ridge = TUNING.ridge_references * reference_scores.var() + rounding**2 + 1e-300
    centred_gaps = gaps - gaps.mean()
    spread = centred_gaps @ centred_gaps + ridge
    shares = (centred_gaps @ gains + ridge * (sizes / sizes.sum())) / spread
    return shares, float(len(gaps) * gaps.mean() ** 2 / spread)
