"""Shapley values and interactions from random orders.

A *walk* reveals the parts of the input over one reference, in a random order and again in the
reverse order. Each call serves two parts, and each direction adds up to output - reference.
"""

import numpy as np
from scipy.special import ndtri, stdtrit

from rle_cli.core import LAYOUT_TYPE, Array, Estimate, Question, untouched_layout
from rle_cli.methods.sequential import sample_until

FEWEST_WALKS = 4
_FIRST_ROUND = 24
_CELLS_AT_ONCE = 4_000_000


def walk_cost(n: int) -> int:
    return max(2 * (n - 1), 1)


def sampled_shapley(question: Question, references: Array) -> list[Estimate]:
    n = question.n
    most = (question.budget - 1 - len(references)) // walk_cost(n)
    # ranks[w, i] is the step at which part i is revealed.
    ranks = np.random.default_rng([question.seed, 1]).random((most, n)).argsort(axis=1).astype(LAYOUT_TYPE)
    fills = (-1 - references).astype(LAYOUT_TYPE)
    starts = question.ask(np.repeat(fills[:, None], n, axis=1))
    end = question.ask(untouched_layout(n)[None])
    turns = _turns(most, len(references))

    def estimate(count: int) -> list[Estimate]:
        used, order = turns[:count], ranks[:count]
        forward, backward = (
            _gains(question, steps, fills[used], starts[used], end) for steps in (order, n - 1 - order)
        )
        return [_summarise(forward[..., t], backward[..., t], order, used, starts[:, t]) for t in range(end.shape[1])]

    return sample_until(estimate, _FIRST_ROUND, most, question.tolerance)


def _turns(walks: int, references: int) -> Array:
    """Each walk's reference. All get equally many, give or take one; in the first round every
    fourth walk repeats the one before, so that the spread within a reference is always known."""
    fresh = np.cumsum(np.arange(walks) % 4 != 1) - 1
    first_round = fresh[fresh < references]
    once = np.flatnonzero(np.bincount(first_round) == 1)
    return np.concatenate([first_round, once, np.arange(walks) % references])[:walks]


def _gains(question: Question, ranks: Array, fills: Array, starts: Array, end: Array) -> Array:
    """(walks, n, targets): what revealing each part added."""
    n = question.n
    size = max(1, _CELLS_AT_ONCE // n**2)
    between = []
    for a in range(0, len(ranks), size):
        revealed = ranks[a : a + size, None, :] < np.arange(1, n)[:, None]
        layouts = np.where(revealed, untouched_layout(n), fills[a : a + size, None, None])
        between.append(question.ask(layouts.reshape(-1, n)).reshape(len(layouts), n - 1, end.shape[1]))
    path = np.concatenate([starts[:, None], np.concatenate(between), np.tile(end, (len(ranks), 1, 1))], axis=1)
    return np.take_along_axis(np.diff(path, axis=1), ranks[..., None], axis=1)


def _summarise(forward: Array, backward: Array, ranks: Array, used: Array, starts: Array) -> Estimate:
    n = forward.shape[1]
    average = _Average(used, len(starts))
    gains = (forward + backward) / 2
    # References that no walk reached still count in the baseline. The gap that this leaves is
    # shared out by how each part's gain follows the reference's score: the shares sum to 1, and
    # a part that the model ignores gets none.
    lead = starts.mean() - starts[used]
    varied = lead - lead.mean()
    sizes = np.abs(gains).sum(axis=0)
    if np.abs(varied).max() > 0.1 * abs(lead.mean()) and np.ptp(lead) > 1e-9 * np.abs(starts).max():
        shares = varied @ gains / (varied @ varied)
    else:
        shares = sizes / sizes.sum() if sizes.any() else np.full(n, 1 / n)
    gains = gains - np.outer(lead, shares)
    values, stderr = average(gains)

    # Reversing the order swaps who came before and after a part, so half the difference of its
    # two gains holds its interactions and none of its own effect.
    contrasts = (forward - backward) / 2
    contrasts[np.abs(contrasts) < 1e-13 * np.abs(starts).max()] = 0
    spreads = np.mean(contrasts**2, axis=0)
    relations, errors = np.zeros((2, n, n))
    before, after = n / np.maximum(ranks, 1), -n / np.maximum(n - 1 - ranks, 1)
    for i in range(n):
        precedes = ranks < ranks[:, [i]]
        from_i = contrasts[:, [i]] * np.where(precedes, before[:, [i]], after[:, [i]])
        from_others = contrasts * np.where(precedes, after, before)
        # Either part's gains estimate the pair; the one with fewer interactions does it better.
        trust = spreads / np.maximum(spreads + spreads[i], 1e-300)
        halves = (trust * from_i + (1 - trust) * from_others) / 2
        halves[:, i] = 0
        halves[:, i] = gains[:, i] - halves.sum(axis=1)
        relations[i], errors[i] = average(halves)
    return Estimate(
        values, stderr, (relations + relations.T) / 2, (errors + errors.T) / 2, baseline=float(starts.mean())
    )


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
