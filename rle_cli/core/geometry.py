"""How the parts of an input lie. The record stores it."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import BaseModel

from rle_cli.core.arrays import Array


class Unordered(BaseModel, frozen=True, extra="allow"):
    """Parts with no neighbours: a row's columns, or a picture's segments."""

    kind: Literal["columns", "segments"]
    n: int
    ordered: ClassVar[bool] = False

    @property
    def edges(self) -> Array:
        """(0, 2): no slot has a neighbour."""
        return np.empty((0, 2), dtype=int)


class Spans(BaseModel, frozen=True, extra="allow"):
    """Stretches of a text, one after another."""

    kind: Literal["spans"] = "spans"
    n: int
    breaks: tuple[int, ...] = ()
    """With several fields, the first part of each after the first."""
    ordered: ClassVar[bool] = True  # "a b" differs from "b a"

    @property
    def edges(self) -> Array:
        """(e, 2) neighbouring slots of one field."""
        seconds = np.setdiff1d(np.arange(1, self.n), self.breaks)
        return np.column_stack([seconds - 1, seconds])


class Grid(BaseModel, frozen=True, extra="allow"):
    """side × side patches, numbered row by row."""

    kind: Literal["grid"] = "grid"
    side: int
    ordered: ClassVar[bool] = False

    @property
    def n(self) -> int:
        """The number of patches."""
        return self.side**2

    @property
    def edges(self) -> Array:
        """(e, 2) slots that share a side."""
        slots = np.arange(self.n).reshape(self.side, self.side)
        across = np.column_stack([slots[:, :-1].ravel(), slots[:, 1:].ravel()])
        down = np.column_stack([slots[:-1].ravel(), slots[1:].ravel()])
        return np.vstack([across, down])

    def bounds(self, length: int) -> Array:
        """The side + 1 pixel positions at which a picture's edge is cut."""
        return np.arange(self.side + 1) * length // self.side

    def patch_map(self, shape: tuple[int, ...]) -> Array:
        """(height, width): the patch that each pixel belongs to."""
        rows = self._patch_along(shape[0])
        columns = self._patch_along(shape[1])
        return rows[:, None] * self.side + columns

    def _patch_along(self, length: int) -> Array:
        """(length,) the row or column of patches that each pixel along an edge falls in."""
        return np.repeat(np.arange(self.side), np.diff(self.bounds(length)))


Geometry = Grid | Spans | Unordered


def field_numbers(geometry: Geometry) -> Array:
    """(n,) each slot's field. A part may move only to slots of its own field."""
    breaks = getattr(geometry, "breaks", ())
    return np.searchsorted(breaks, np.arange(geometry.n), "right")
