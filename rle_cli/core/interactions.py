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
    stderr: Array | None = None
    shrinkage: Array | None = None  # the factor by which each value and its error were pulled toward zero
    # (n,) what is left to each part alone, for the family that shares out the attributions.
    own: Array | None = None
    own_stderr: Array | None = None
    of: Literal["parts", "regions"] = "parts"
    smallest: float | Array = 0.0  # the least size that is worth showing, for all or for each
    freedom: int | None = None  # the errors' degrees of freedom, where they are few
    # Whether the input has these arrangements. A family that is all False adds to another, and fills no matrix.
    in_input: Array | bool | None = None

    @classmethod
    def from_matrix(
        cls, kind: Kind, values: Array, stderr: Array | None = None, shrinkage: Array | None = None, *, own: bool
    ) -> "Interactions":
        """From the n×n form, with own effects on the diagonal if `own`."""
        n = len(values)
        cells = np.nonzero(~np.eye(n, dtype=bool)) if kind == "directed" else np.triu_indices(n, 1)
        whole = 1 / cell_share(kind, own)
        return cls(
            kind,
            np.column_stack(cells),
            whole * values[cells],
            None if stderr is None else whole * stderr[cells],
            None if shrinkage is None else shrinkage[cells],
            np.diag(values) if own else None,
            np.diag(stderr) if own and stderr is not None else None,
        )

    def with_own_effects(self, attributions: Array, stderr: Array) -> "Interactions":
        """Pairs, with what is left of each attribution after half of each pair that its part forms in the input."""
        formed = np.ones(len(self.values)) if self.in_input is None else self.in_input
        halves, variances = (
            np.bincount(self.members.ravel(), np.repeat(formed * cells, 2), len(attributions))
            for cells in (self.values / 2, np.asarray(self.stderr) ** 2 / 4)
        )
        return replace(self, own=attributions - halves, own_stderr=np.sqrt(stderr**2 + variances))

    @property
    def fills_a_matrix(self) -> bool:
        return self.of == "parts" and self.members.shape[1] == 2 and self.in_input is not False

    @property
    def share(self) -> float:
        return cell_share(self.kind, self.own is not None)

    def matrices(self, n: int) -> tuple[Array, Array | None, Array | None]:
        """The n×n form of a family of pairs: values, errors and shrinkage."""
        return (
            self._matrix(n, self.share * self.values, self.own),
            None if self.stderr is None else self._matrix(n, self.share * self.stderr, self.own_stderr),
            None if self.shrinkage is None else self._matrix(n, self.shrinkage, np.ones(n)),
        )

    def _matrix(self, n: int, cells: Array, diagonal: Array | None) -> Array:
        matrix = np.diag(np.zeros(n) if diagonal is None else diagonal)
        first, second = self.members.T
        matrix[second, first] = cells
        matrix[first, second] = cells  # a directed family has each order's own value
        return matrix


def cell_share(kind: Kind, has_own_effects: bool) -> float:
    """A matrix whose rows sum to the attributions holds half of a `together` effect in each of its two cells."""
    return 0.5 if kind == "together" and has_own_effects else 1.0
