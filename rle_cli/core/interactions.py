"""Effects of several parts at once."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rle_cli.core.arrays import Array

Kind = Literal["adjacent", "together", "directed"]
# A word's effect is a mean over texts that keep this much of the other words.
KEPT = (0.3, 1.0)
MEAN_KEPT = sum(KEPT) / 2


@dataclass(frozen=True)
class Interactions:
    """A family that is tested as one: effects of one kind, of equally many members.

    A `together` value is the whole of f(both) − f(one) − f(other) + f(neither), or its like for more
    members. A `directed` one is for its first member standing directly before its second.
    """

    kind: Kind
    members: Array  # (k, order) indices
    values: Array  # (k,)
    stderr: Array | None = None  # (k,)
    shrinkage: Array | None = None  # (k,) the factor by which each value and its error were pulled toward zero
    # (n,) what is left to each part alone, for the family that shares out the attributions.
    own: Array | None = None
    own_stderr: Array | None = None
    of: Literal["parts", "regions"] = "parts"
    smallest: float | Array = 0.0  # the least size that is worth showing, for all or for each
    freedom: int | None = None  # the errors' degrees of freedom, where they are few
    false_alarm_rate: float | None = None  # with `freedom`: the family's own chance of showing a null effect
    # Whether the input has these arrangements. A family that is all False adds to another, and fills no matrix.
    in_input: Array | bool | None = None

    @classmethod
    def from_matrix(
        cls, kind: Kind, values: Array, stderr: Array | None = None, shrinkage: Array | None = None, *, own: bool
    ) -> "Interactions":
        """From (n, n) matrices, with own effects on the diagonal if `own`."""
        n = len(values)
        cells = np.nonzero(~np.eye(n, dtype=bool)) if kind == "directed" else np.triu_indices(n, 1)
        to_whole = 1 / cell_share(kind, own)
        family = cls(kind, np.column_stack(cells), to_whole * values[cells])
        if stderr is not None:
            family = replace(family, stderr=to_whole * stderr[cells])
        if shrinkage is not None:
            family = replace(family, shrinkage=shrinkage[cells])
        if own:
            family = replace(family, own=np.diag(values))
        if own and stderr is not None:
            family = replace(family, own_stderr=np.diag(stderr))
        return family

    def with_own_effects(self, attributions: Array, stderr: Array) -> "Interactions":
        """These pairs, with own effects from (n,) attributions and their errors.

        ownᵢ = attributionᵢ − ½ Σⱼ pairᵢⱼ, over the pairs that part i forms in the input. The variances add.
        """
        n = len(attributions)
        halves = self._sums_by_part(self.values / 2, n)
        variances = self._sums_by_part(np.asarray(self.stderr) ** 2 / 4, n)
        return replace(self, own=attributions - halves, own_stderr=np.sqrt(stderr**2 + variances))

    def _sums_by_part(self, by_pair: Array, n: int) -> Array:
        """(k,) -> (n,) for each part, the sum over the pairs that it forms in the input."""
        if self.in_input is not None:
            by_pair = np.where(self.in_input, by_pair, 0.0)
        return np.bincount(self.members.ravel(), np.repeat(by_pair, 2), n)

    @property
    def fills_a_matrix(self) -> bool:
        """Whether the record also stores this family as an n×n matrix."""
        return self.of == "parts" and self.members.shape[1] == 2 and self.in_input is not False

    @property
    def share(self) -> float:
        """How much of a value stands in each of its two cells of the matrix."""
        return cell_share(self.kind, self.own is not None)

    def matrices(self, n: int) -> tuple[Array, Array | None, Array | None]:
        """The (n, n) form of a family of pairs: values, errors and shrinkage."""
        values = self._matrix(n, self.share * self.values, self.own)
        stderr = None
        if self.stderr is not None:
            stderr = self._matrix(n, self.share * self.stderr, self.own_stderr)
        shrinkage = None
        if self.shrinkage is not None:
            shrinkage = self._matrix(n, self.shrinkage, np.ones(n))
        return values, stderr, shrinkage

    def _matrix(self, n: int, by_pair: Array, diagonal: Array | None) -> Array:
        matrix = np.zeros((n, n))
        if diagonal is not None:
            np.fill_diagonal(matrix, diagonal)
        first, second = self.members.T
        matrix[second, first] = by_pair
        matrix[first, second] = by_pair  # last, since a directed family has each order's own value
        return matrix


def cell_share(kind: Kind, has_own_effects: bool) -> float:
    """A matrix whose rows sum to the attributions holds half of a `together` effect in each of its two cells."""
    return 0.5 if kind == "together" and has_own_effects else 1.0
