"""A column, and some of its values. Either is taken out by giving the column a usual value."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
from typing_extensions import override

from rle_cli.audit.cues import Cue, Donor, Seed
from rle_cli.audit.tables.editor import Cells, Row
from rle_cli.results.findings import FindingKind


@dataclass(frozen=True)
class Column(Cue):
    """A column, or a --group of them, whatever its value."""

    name: str
    columns: tuple[str, ...]

    has_any_value = True

    @property
    @override
    def kind(self) -> FindingKind:
        return "column"

    @override
    def value_in(self, content: Row) -> Cells | None:
        return content.cells(self.columns)

    @override
    def suits(self, content: Row) -> bool:
        parts = content.untouched.parts
        return set(self.columns) <= set(parts.columns_of(parts.names))

    @override
    def read_value(self, stored: Any) -> Cells:
        return tuple(stored)

    @override
    def removed(self, content: Row) -> Row:
        return content.with_cells(self.columns, tuple(content.untouched.usual[name] for name in self.columns))

    @override
    def inserted(self, content: Row, value: Cells, rng: np.random.Generator) -> Row:
        return content.with_cells(self.columns, value)


@dataclass(frozen=True)
class Values(Column):
    """A range of a column's values, or some of its categories.

    If the rest of its values hardly differ in effect, the finding is about these values, and its name says them.
    If the effect grows all along the column, it is about the column, and the range only gives its direction.
    """

    part: str  # the column's or the group's name
    text: str  # the values in words, such as "61 or more"
    usual: Cells  # a value outside them
    bounds: tuple[float | None, float | None] | None = None  # on `position`; None for an open end
    categories: tuple[str, ...] = ()  # by `cells_text`
    # Whether putting it in is set against the usual value. Or else a value gains from replacing a harmful one.
    is_against_usual: bool = False

    has_any_value = False

    @property
    @override
    def kind(self) -> FindingKind:
        return "column" if self.name == self.part else "value"

    @property
    @override
    def identity(self) -> str:
        """A range's ends depend on the inputs, so it goes by its column."""
        return f"value/{self.name}" if self.kind == "value" and self.bounds is None else f"column/{self.part}"

    @property
    @override
    def members(self) -> tuple[str, ...]:
        return (self.part,)

    @property
    @override
    def description(self) -> str:
        return self.text

    @override
    def value_in(self, content: Row) -> Cells | None:
        cells = content.cells(self.columns)
        if self.bounds is None:
            return cells if cells_text(cells) in self.categories else None
        low, high = self.bounds
        at = position(cells[0])
        if at is None or (low is not None and at < low) or (high is not None and at > high):
            return None
        return cells

    @override
    def removed(self, content: Row) -> Row:
        return content.with_cells(self.columns, self.usual)

    @override
    def corners(self, content: Row, donor: Donor | None, seed: Seed) -> list[Row]:
        if donor and self.is_against_usual:
            donor = donor._replace(control=self.usual)
        return super().corners(content, donor, seed)


def position(cell: Any) -> float | None:
    """Where a number or a date lies on its axis. Anything else has no place there."""
    if isinstance(cell, date):
        return float(np.datetime64(cell.isoformat()[:19], "s").astype(int))
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return float(cell)
    return None


def cells_text(cells: Cells) -> str:
    """As a reader sees them, and alike for 5 and 5.0."""
    return ", ".join(map(_cell_text, cells))


def _cell_text(cell: Any) -> str:
    if cell is None:
        return "(empty)"
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else f"{cell:.6g}"
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, date) else str(cell)
