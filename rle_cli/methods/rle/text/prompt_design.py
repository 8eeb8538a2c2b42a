"""Coalitions for a language model, which pays only for what follows the prefix that a prompt shares with another.

A greedy A-optimal design (Fedorov, 1972) for the parts' own effects, weighed against that cost. With C the
coefficients' covariance so far, a coalition with the signs z lowers its trace by |Cz|² / (1 + zᵀCz).
"""

import bisect

import numpy as np

from rle_cli.core import Array
from rle_cli.estimators.coalitions import as_signs, random_coalitions
from rle_cli.estimators.one_thread import one_thread
from rle_cli.methods.rle.text.tuning import TUNING


@one_thread()
def cheap_coalitions(n_parts: int, count: int, rng: np.random.Generator) -> Array:
    """(count, n): the whole prompt, the empty context, and then each the best of some candidates.

    A larger count extends a smaller one.
    """
    coalitions = np.zeros((max(count, 2), n_parts), dtype=bool)
    coalitions[0] = True
    prefixes = _Prefixes(coalitions[:2])
    covariance = np.diag([TUNING.prompt_level_variance, *[TUNING.prompt_prior_variance] * n_parts])
    for done in range(2, count):
        candidates = _candidates(coalitions[:done], rng)
        shared_lengths = prefixes.shared_lengths(candidates)
        is_paid_for = candidates & (np.arange(n_parts) >= shared_lengths[:, None])
        costs = TUNING.prompt_closing_cost + is_paid_for.sum(axis=1)

        z = np.column_stack([np.ones(len(candidates)), as_signs(candidates)])  # the first term is the level
        cz = z @ covariance
        variances = 1 + (cz * z).sum(axis=1)
        gains = (cz[:, 1:] ** 2).sum(axis=1) / variances
        # By the cost itself, nearly empty prompts would win, and they say little of fuller ones.
        merits = gains / np.sqrt(costs)
        merits[shared_lengths == n_parts] = 0  # a repeat
        best = int(np.argmax(merits))

        covariance -= np.outer(cz[best], cz[best] / variances[best])
        coalitions[done] = candidates[best]
        prefixes.add(candidates[best])
    return coalitions[:count]


def _candidates(earlier: Array, rng: np.random.Generator) -> Array:
    """(candidates, n) coalitions, each of which begins as one of the (m, n) earlier ones does and ends at random."""
    n_earlier, n_parts = earlier.shape
    count = TUNING.prompt_candidates
    prefix_lengths = rng.integers(n_parts, size=(count, 1))
    beginnings = earlier[rng.integers(n_earlier, size=count)]
    endings = random_coalitions(count, n_parts, TUNING.prompt_kept_range, rng)
    return np.where(np.arange(n_parts) < prefix_lengths, beginnings, endings)


class _Prefixes:
    """Coalitions as sorted binary numbers. The longest shared prefix is then with a neighbour in the list."""

    def __init__(self, coalitions: Array) -> None:
        self._n_parts = coalitions.shape[1]
        self._numbers = sorted(self._as_numbers(coalitions))

    def add(self, coalition: Array) -> None:
        bisect.insort(self._numbers, self._as_numbers(coalition[None])[0])

    def shared_lengths(self, coalitions: Array) -> Array:
        """(m, n) coalitions -> (m,) how many of their first parts agree with a known coalition's."""
        lengths = []
        for number in self._as_numbers(coalitions):
            position = bisect.bisect(self._numbers, number)
            neighbours = self._numbers[max(position - 1, 0) : position + 1]
            lengths.append(self._n_parts - min((number ^ other).bit_length() for other in neighbours))
        return np.array(lengths)

    def _as_numbers(self, coalitions: Array) -> list[int]:
        """The first part is the highest bit."""
        padding = -self._n_parts % 8
        return [int.from_bytes(row.tobytes()) >> padding for row in np.packbits(coalitions, axis=1)]
