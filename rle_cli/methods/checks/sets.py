"""Which sets of parts are worth an edit."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from rle_cli.core import Array
from rle_cli.methods.checks.tuning import TUNING, Effort


class Proposals:
    """Sets of parts by size, from a beam search that goes only as deep as it is asked to.

    A set grows by one part, or by all the copies of one word: each copy can stand in for the others, so that none of
    them shows an effect alone.
    """

    def __init__(self, effects: Array, promise: Callable[[Array], Array], copies: Array, effort: Effort) -> None:
        """`effects` is (n,), and `promise` scores (m, n) sets; for both, higher is better. `copies` is (k, n)."""
        n = len(effects)
        self.copies = copies
        self._effects = effects
        self._promise = promise
        self._effort = effort
        self._ranked = np.argsort(-effects, kind="stable")
        leading = np.eye(n, dtype=bool)[self._ranked[: TUNING.beam_parts]]
        self._steps = np.vstack([leading, copies[(copies & leading.any(axis=0)).any(axis=1)]])
        self._by_size = [np.zeros((1, n), dtype=bool)]  # each size's sets, the best first
        self._grown = self._by_size[0][:0]  # sets whose size has not had its turn

    def ranked(self, sets: Array) -> Array:
        """(m,) the order of (m, n) sets, the most promising first. The parts' own effects break ties."""
        return np.lexsort([-(sets @ self._effects), -self._promise(sets)])

    def of_size(self, size: int) -> Array:
        """(m, n) the best first. Past the beam's depth there is one: the beam's last, filled up with leading parts."""
        while len(self._by_size) <= min(size, self._effort.beam_depth):
            self._deepen()
        if size < len(self._by_size):
            return self._by_size[size]
        members = self._by_size[-1][0].copy()
        others = self._ranked[~members[self._ranked]]
        members[others[: size - members.sum()]] = True
        return members[None]

    def smaller_than(self, size: int, count: int) -> Array:
        """(m, n) the best sets with fewer members, the most promising first: `count` of each size to choose from."""
        sets = np.vstack([self.of_size(smaller)[:count] for smaller in range(size)])[1:]
        if not len(sets):
            return sets
        return sets[self.ranked(sets)]

    def _deepen(self) -> None:
        size = len(self._by_size)
        beam = self._by_size[-1][: self._effort.beam_width]
        leading_parts = np.isin(np.arange(beam.shape[1]), self._ranked[:size])
        grown = np.vstack([self._grown, (beam[:, None] | self._steps).reshape(-1, beam.shape[1]), leading_parts])
        sizes = grown.sum(axis=1)
        sets = distinct(grown[sizes == size])
        self._grown = grown[sizes > size]
        self._by_size.append(sets[self.ranked(sets)])


def distinct(rows: Array) -> Array:
    """(m, n) -> the first of each set of equal rows, in their order."""
    first: dict[bytes, int] = {}
    for number, row in enumerate(rows):
        first.setdefault(row.tobytes(), number)
    return rows[list(first.values())]


def copies_of_words(names: Sequence[str]) -> Array:
    """(k, n) for each word that occurs more than once, in any letter case, its parts."""
    parts_by_word = defaultdict(list)
    for part, name in enumerate(names):
        parts_by_word[name.casefold()].append(part)
    repeated = [parts for parts in parts_by_word.values() if len(parts) > 1]
    copies = np.zeros((len(repeated), len(names)), dtype=bool)
    for row, parts in enumerate(repeated):
        copies[row, parts] = True
    return copies
