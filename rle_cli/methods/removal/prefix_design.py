"""Sets for a model that pays only for what follows the beginning which a prompt shares with another.

A greedy A-optimal design (Fedorov, 1972) for the parts' own effects, weighed against that cost. With C the
coefficients' covariance so far, a set with the signs z lowers its trace by |Cz|² / (1 + zᵀCz).
"""

import bisect

import numpy as np

from rle_cli.core import Array
from rle_cli.methods.one_thread import one_thread
from rle_cli.methods.removal.sampling import at_rates, with_complements

_CANDIDATES = 64
_KEPT = (0.4, 0.9)  # of the candidates; the choice among them favours the short ones
_CLOSING_COST = 1.5  # the question and the answer, which every call pays for, in parts
_PRIOR_VARIANCE = 0.25  # of a coefficient, over the noise's


@one_thread()
def cheap_sets(n: int, count: int, rng: np.random.Generator) -> Array:
    """(count, n), of which the first two are the whole and nothing. A larger count extends a smaller one."""
    sets = np.vstack([with_complements(np.ones((1, n), dtype=bool)), np.zeros((max(count - 2, 0), n), dtype=bool)])
    known, places = sorted(_as_numbers(sets[:2])), np.arange(n)
    covariance = np.diag([100, *[_PRIOR_VARIANCE] * n])  # the first is the level's
    for done in range(2, count):
        is_copied = places < rng.integers(n, size=(_CANDIDATES, 1))
        tried = np.where(is_copied, sets[rng.integers(done, size=_CANDIDATES)], at_rates(*_KEPT, n, rng)(_CANDIDATES))
        numbers = _as_numbers(tried)
        shared = np.array([_shared_length(number, known, n) for number in numbers])
        costs = _CLOSING_COST + (tried & (places >= shared[:, None])).sum(axis=1)
        signs = np.column_stack([np.ones(_CANDIDATES), 2.0 * tried - 1])
        moves = signs @ covariance
        spreads = 1 + (moves * signs).sum(axis=1)
        # By the cost itself, nearly empty prompts would win, and they say little of fuller ones.
        best = int(np.argmax((moves[:, 1:] ** 2).sum(axis=1) / spreads / np.sqrt(costs) * (shared < n)))
        covariance -= np.outer(moves[best], moves[best] / spreads[best])
        sets[done] = tried[best]
        bisect.insort(known, numbers[best])
    return sets[:count]


def _as_numbers(sets: Array) -> list[int]:
    """In binary, with the first part as the highest digit."""
    return [int.from_bytes(row) >> (-sets.shape[1] % 8) for row in map(bytes, np.packbits(sets, axis=1))]


def _shared_length(number: int, known: list[int], n: int) -> int:
    """The longest shared beginning is with a neighbour in sorted order."""
    at = bisect.bisect(known, number)
    return n - min((number ^ other).bit_length() for other in known[max(at - 1, 0) : at + 1])
