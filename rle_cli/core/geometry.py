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
        rows, columns = (np.repeat(np.arange(self.side), np.diff(self.bounds(length))) for length in shape[:2])
        return rows[:, None] * self.side + columns


Geometry = Grid | Spans | Unordered


def field_numbers(geometry: Geometry) -> Array:
    """(n,) a part may move only to slots of its own number."""
    return np.searchsorted(getattr(geometry, "breaks", ()), np.arange(geometry.n), "right")
