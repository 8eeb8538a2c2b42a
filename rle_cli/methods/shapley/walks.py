"""Shapley values and interactions from random orders.

A *walk* reveals the parts of the input over one reference, in a random order and again in the
reverse order. Each call serves two parts, and each direction adds up to output - reference.
"""

import numpy as np
from scipy.special import ndtri, stdtrit

from rle_cli.core import LAYOUT_TYPE, Array, Estimate, Game, Interactions, untouched_layout
from rle_cli.methods.sequential import sample_until
from rle_cli.methods.shapley.control_variate import control_variate, mean_of_others, walk_gains

FEWEST_WALKS = 4
_FIRST_ROUND = 24
_CELLS_AT_ONCE = 4_000_000


def walk_cost(n: int) -> int:
    return max(2 * (n - 1), 1)


def sampled_shapley(question: Game, references: Array) -> list[Estimate]:
    n = question.n
    most = (question.budget - 1 - (question.noise is not None) - len(references)) // walk_cost(n)
    # ranks[w, i] is the step at which part i is revealed.
    ranks = np.random.default_rng([question.seed, 1]).random((most, n)).argsort(axis=1).astype(LAYOUT_TYPE)
    fills = (-1 - references).astype(LAYOUT_TYPE)
    starts = question.ask(np.repeat(fills[:, None], n, axis=1))
    end = question.ask(untouched_layout(n)[None])
    turns = _turns(most, len(references))

    def estimate(count: int) -> list[Estimate]:
        used, order = turns[:count], ranks[:count]
        paths = np.stack([_path(question, steps, fills[used], starts[used], end) for steps in (order, n - 1 - order)])
        return [_summarise(paths[..., t], order, used, starts[:, t], question.seed) for t in range(end.shape[1])]

    return sample_until(estimate, _FIRST_ROUND, most, question.tolerance)


def _turns(walks: int, references: int) -> Array:
    """Each walk's reference. All get equally many, give or take one; in the first round every
    fourth walk repeats the one before, so that the spread within a reference is always known."""
    fresh = np.cumsum(np.arange(walks) % 4 != 1) - 1
    first_round = fresh[fresh < references]
    once = np.flatnonzero(np.bincount(first_round) == 1)
    return np.concatenate([first_round, once, np.arange(walks) % references])[:walks]


def _path(question: Game, ranks: Array, fills: Array, starts: Array, end: Array) -> Array:
    """(walks, n + 1, targets): the scores from the reference to the input."""
    n = question.n
    size = max(1, _CELLS_AT_ONCE // n**2)
    between = []
    for a in range(0, len(ranks), size):
        revealed = ranks[a : a + size, None, :] < np.arange(1, n)[:, None]
        layouts = np.where(revealed, untouched_layout(n), fills[a : a + size, None, None])
        between.append(question.ask(layouts.reshape(-1, n)).reshape(len(layouts), n - 1, end.shape[1]))
    return np.concatenate([starts[:, None], np.concatenate(between), np.tile(end, (len(ranks), 1, 1))], axis=1)


def _summarise(paths: Array, ranks: Array, used: Array, starts: Array, seed: int) -> Estimate:
    forward, backward = walk_gains(paths, ranks)
    average = _Average(used, len(starts))
    gains = (forward + backward) / 2 - control_variate(paths, ranks, used, np.random.default_rng([seed, 2]))
    gains = _allow_for_unreached(gains, starts, used)
    values, stderr = average(gains)
    relations, errors = _interactions(forward, backward, gains, ranks, used, average, np.abs(starts).max())
    return Estimate(
        values,
        stderr,
        (Interactions.from_matrix("together", relations, errors, own=True),),
        baseline=float(starts.mean()),
        algorithm="walks",
    )


def _allow_for_unreached(gains: Array, starts: Array, used: Array) -> Array:
    """References that no walk reached still count in the baseline. The gap that this leaves is
    shared out by how each part's gain follows the reference's score: the shares sum to 1, and a
    part that the model ignores gets none."""
    if used.max() + 1 == len(starts):
        return gains
    lead = starts.mean() - starts[used]
    varied = lead - lead.mean()
    sizes = np.abs(gains).sum(axis=0)
    if np.abs(varied).max() > 0.1 * abs(lead.mean()) and np.ptp(lead) > 1e-9 * np.abs(starts).max():
        shares = varied @ gains / (varied @ varied)
    else:  # the reached references all score alike, and say nothing about the others
        shares = sizes / sizes.sum() if sizes.any() else np.full(len(sizes), 1 / len(sizes))
    return gains - np.outer(lead, shares)


def _interactions(
    forward: Array, backward: Array, gains: Array, ranks: Array, used: Array, average: "_Average", magnitude: float
) -> tuple[Array, Array]:
    """Shapley-Taylor pairs and their errors; docs/methods.md derives the weights."""
    n = ranks.shape[1]
    # Reversing the order swaps who came before and after a part, so half the difference of its
    # two gains holds its interactions and none of its own effect.
    contrasts = (forward - backward) / 2
    contrasts[np.abs(contrasts) < 1e-13 * magnitude] = 0  # rounding
    spreads = np.mean(contrasts**2, axis=0)
    # Interactions of three or more parts also move the mean of the two gains from walk to walk.
    # Only references with several walks can show that, so they stand for the rest.
    usual, has_others = mean_of_others((forward + backward) / 2, used)
    drifts = ((forward + backward) / 2 - usual) * has_others * (spreads > 0) / np.mean(np.bincount(used) > 1)
    # A part's evidence on a pair, when the other part comes before it and when after.
    early, late = np.maximum(ranks, 1), np.maximum(n - 1 - ranks, 1)
    if_before = (contrasts * n + drifts * (n - 2 * early)) / (2 * early)
    if_after = (-contrasts * n + drifts * (n - 2 * late)) / (2 * late)
    relations, errors = np.zeros((2, n, n))
    for i in range(n):
        precedes = ranks < ranks[:, [i]]
        # Either part's gains estimate the pair; the one with fewer interactions does it better.
        trust = spreads / np.maximum(spreads + spreads[i], 1e-300)
        halves = trust * np.where(precedes, if_before[:, [i]], if_after[:, [i]])
        halves += (1 - trust) * np.where(precedes, if_after, if_before)
        halves[:, i] = 0
        halves[:, i] = gains[:, i] - halves.sum(axis=1)
        relations[i], errors[i] = average(halves)
    return (relations + relations.T) / 2, (errors + errors.T) / 2


class _Average:
    """The mean over references of the mean over each one's walks, with its standard error."""

    def __init__(self, used: Array, references: int) -> None:
        self._used, self._references = used, references
        self._counts = np.bincount(used)[:, None]
        self._order = np.argsort(used, kind="stable")
        # Widened as Student's t asks, so that ± 1.96 errors covers 95% with few walks too.
        self._widening = stdtrit(len(used) - len(self._counts), 0.975) / ndtri(0.975)

    def __call__(self, samples: Array) -> tuple[Array, Array]:
        counts, reached = self._counts, len(self._counts)
        means = self._sums(samples) / counts
        squares = self._sums((samples - means[self._used]) ** 2)
        pooled = squares.sum(axis=0) / (len(samples) - reached)
        within = np.mean(np.where(counts > 1, squares / np.maximum(counts - 1, 1), pooled) / counts, axis=0)
        between = (means.var(axis=0, ddof=1) - within).clip(0) if reached > 1 else 0
        variance = within / reached + between * (1 / reached - 1 / self._references)
        return means.mean(axis=0), self._widening * np.sqrt(variance)

    def _sums(self, samples: Array) -> Array:
        return np.add.reduceat(samples[self._order], np.cumsum(self._counts) - self._counts[:, 0])
