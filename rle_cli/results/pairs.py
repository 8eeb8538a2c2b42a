"""What parts do together: the interactions that stand out, and the matrices of every pair that was estimated."""

from typing import Any, NamedTuple

from pydantic import Field

from rle_cli.core import Kind, cell_share
from rle_cli.core.sections import Frozen, Interaction, Matrix, Members, Relation


class PairMatrix(Frozen):
    """(n, n) estimates of one kind of pair, whether or not they stand out."""

    kind: Kind
    values: Matrix
    stderr: Matrix | None = None
    shrinkage: Matrix | None = None
    """The factor by which a pair and its error were pulled toward zero; 0 for a pair that was not tried."""
    has_own_effects: bool = False
    """Whether the diagonal holds what is left to each part alone."""
    estimated_parts: list[int] | None = None
    """In a long text, the parts whose cells were estimated; the others hold 0."""

    @property
    def share(self) -> float:
        """How much of a pair's whole effect stands in each of its two cells."""
        return cell_share(self.kind, self.has_own_effects)


class Cell(NamedTuple):
    """An interaction as its matrix holds it. It is a view, worked out by `Pairs.cells`."""

    parts: tuple[int, int]  # for a directed pair, in the order that has the effect
    kind: Relation
    value: float
    stderr: float | None = None
    directed: bool = False
    in_input: bool | None = None


class Pairs(Frozen):
    """All that a result says of several parts at once."""

    interactions: list[Interaction] = Field(default=[])
    """Those above the noise, strongest first; for a method without errors, the strongest."""
    matrices: list[PairMatrix] = Field(default=[])
    groups: list[list[int]] = Field(default=[])
    """Communities of parts in the graph of the cells."""
    order_range: float | None = None
    """How far the score moved over the shuffles of a text, from lowest to highest."""
    stored_cells: list[Any] | None = None
    """A file's own list of the cells, if it has more than `cells` gives. It is only written back."""

    @property
    def main(self) -> PairMatrix | None:
        """The matrix that has own effects on its diagonal. A method without pairs has none."""
        return next((matrix for matrix in self.matrices if matrix.has_own_effects), None)

    @property
    def symmetric(self) -> list[PairMatrix]:
        """The matrices in which a pair's order does not count, the main one first."""
        return [matrix for matrix in self.matrices if matrix.kind != "directed"]

    @property
    def are_tested(self) -> bool:
        """Whether the method gives errors, against which its pairs were tested."""
        return self.main is not None and self.main.stderr is not None

    def matrix(self, kind: Kind) -> PairMatrix | None:
        """The matrix of that kind, if the method estimated it."""
        return next((matrix for matrix in self.matrices if matrix.kind == kind), None)

    def among(self, of: Members) -> list[Interaction]:
        """The interactions of parts, or those of regions."""
        return [interaction for interaction in self.interactions if interaction.of == of]

    def cells(self, kind: Kind | None = None) -> list[Cell]:
        """The cells that stand out in one matrix or in all, matrix by matrix and strongest first."""
        return [
            _cell(interaction, matrix.share)
            for matrix in self.symmetric
            if kind in (None, matrix.kind)
            for interaction in self.interactions
            if interaction.has_cell and interaction.kind == matrix.kind
        ]


def _cell(pair: Interaction, share: float) -> Cell:
    first, second = pair.order or pair.members
    stderr = None if pair.stderr is None else share * pair.stderr
    return Cell((first, second), pair.kind, share * pair.value, stderr, pair.order is not None, pair.in_input)
