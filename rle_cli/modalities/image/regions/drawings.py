"""One picture's regions as the user saved them, in pixels of their own size."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from rle_cli.core import Array, sha256
from rle_cli.core.sections import REST
from rle_cli.modalities.image.crop import Box

NO_REGION = -1
_SHAPE_TOLERANCE = 0.02


class Drawing(Protocol):
    """Named regions on a picture."""

    @property
    def size(self) -> tuple[int, int] | None:
        """The (width, height) that it was drawn on. None: the picture's own."""

    @property
    def names(self) -> list[str]:
        """Each region's. No two are alike, and none is REST."""

    @property
    def checksum(self) -> str:
        """Of all that decides the regions."""

    def regions_at(self, across: Array, down: Array, size: tuple[int, int]) -> Array:
        """(H, W) indices into `names`, or NO_REGION, at (W,) and (H,) positions.

        A position is a share of the side, from 0 to under 1. `size` is that of the picture.
        """


@dataclass(frozen=True)
class LabelImage:
    """Each pixel has the number of its region."""

    labels: Array  # (h, w) indices into `names`, or NO_REGION
    names: list[str]

    @property
    def size(self) -> tuple[int, int]:
        """(width, height)"""
        return self.labels.shape[1], self.labels.shape[0]

    @property
    def checksum(self) -> str:
        """Of the names and the pixels."""
        return sha256(repr((self.names, self.size)).encode() + self.labels.tobytes())

    def regions_at(self, across: Array, down: Array, size: tuple[int, int]) -> Array:
        """As `Drawing.regions_at`."""
        return self.labels[np.ix_(_pixels(down, self.size[1]), _pixels(across, self.size[0]))]


@dataclass(frozen=True)
class Polygons:
    """An outline of one or more pieces."""

    rings: list[Array]  # each (corners, 2): x and y

    @classmethod
    def of(cls, rings: Sequence[Any]) -> "Polygons":
        """From lists of x, y, x, y, … or of (x, y) pairs."""
        corners = [np.array(ring, dtype=float).reshape(-1, 2) for ring in rings]
        if not all(np.isfinite(ring).all() for ring in corners):
            raise ValueError("a coordinate is no number")
        return cls(corners)

    @classmethod
    def box(cls, left: float, top: float, right: float, bottom: float) -> "Polygons":
        """From two opposite corners."""
        return cls.of([[(left, top), (right, top), (right, bottom), (left, bottom)]])

    @property
    def area(self) -> float:
        """By the shoelace formula."""
        doubled = [ring[:, 0] @ np.roll(ring[:, 1], 1) - ring[:, 1] @ np.roll(ring[:, 0], 1) for ring in self.rings]
        return float(np.abs(doubled).sum() / 2)

    @property
    def bounds(self) -> Box:
        """A box that holds it."""
        xs, ys = np.vstack([np.empty((0, 2)), *self.rings]).T
        return xs.min(initial=np.inf), ys.min(initial=np.inf), xs.max(initial=0), ys.max(initial=0)

    def covers(self, xs: Array, ys: Array) -> Array:
        """(H, W) whether each point of (W,) xs and (H,) ys is inside."""
        inside = np.zeros((len(ys), len(xs)), dtype=bool)
        for ring in self.rings:
            inside |= _inside_ring(ring, xs, ys)
        return inside


@dataclass(frozen=True)
class Runs:
    """A mask as COCO's run lengths: down each column in turn, outside and inside by turns."""

    lengths: Array  # (runs,)
    height: int
    scale: tuple[float, float] = (1, 1)  # the mask's pixels for each of the drawing's, across and down

    @classmethod
    def of(cls, mask: Array) -> "Runs":
        """From (h, w) booleans."""
        flat = mask.ravel(order="F")
        starts = np.flatnonzero(np.diff(flat, prepend=False))
        return cls(np.diff(starts, prepend=0, append=flat.size), len(mask))

    @property
    def area(self) -> float:
        """In the drawing's pixels."""
        return float(self.lengths[1::2].sum() / np.prod(self.scale))

    @property
    def bounds(self) -> Box:
        """A box that holds it: its columns, from top to bottom."""
        first = self.lengths[0] // self.height
        last = self.lengths[: len(self.lengths) // 2 * 2].sum() // self.height
        return first / self.scale[0], 0, (last + 1) / self.scale[0], np.inf

    def covers(self, xs: Array, ys: Array) -> Array:
        """(H, W) whether each point of (W,) xs and (H,) ys is inside."""
        columns = (xs * self.scale[0]).astype(np.int64)
        rows = (ys * self.scale[1]).astype(np.int64)
        positions = columns[:, None] * self.height + rows  # in the order of the runs, which is quicker to search
        return (np.searchsorted(np.cumsum(self.lengths), positions, side="right") % 2 == 1).T


Shape = Polygons | Runs


@dataclass(frozen=True)
class Shapes:
    """Objects that may overlap. The smaller lies on top, so that a tie is not lost in the person who wears it."""

    shapes: list[Shape]  # the largest first
    names: list[str]
    size: tuple[int, int] | None
    in_shares: bool = False  # whether the coordinates are shares of the sides, and not pixels

    @classmethod
    def of(cls, named: Sequence[tuple[str, Shape]], size: tuple[int, int] | None, in_shares: bool = False) -> "Shapes":
        """The largest of a name keeps it, and the next ones are `name#2`, `name#3` and so on."""
        largest_first = sorted(named, key=lambda pair: -pair[1].area)
        names = distinct_names([name for name, _ in largest_first])
        return cls([shape for _, shape in largest_first], names, size, in_shares)

    @property
    def checksum(self) -> str:
        """Of the names and the coordinates."""
        return sha256(repr((self.names, self.size, self.in_shares, [_spelled(one) for one in self.shapes])).encode())

    def regions_at(self, across: Array, down: Array, size: tuple[int, int]) -> Array:
        """As `Drawing.regions_at`."""
        width, height = (1, 1) if self.in_shares else self.size or size
        regions = np.full((len(down), len(across)), NO_REGION, dtype=np.int32)
        xs = across * width
        ys = down * height
        for index, shape in enumerate(self.shapes):
            left, top, right, bottom = shape.bounds  # so that many small shapes cost no more than one large one
            columns = np.flatnonzero((left <= xs) & (xs <= right))
            rows = np.flatnonzero((top <= ys) & (ys <= bottom))
            window = np.ix_(rows, columns)
            regions[window] = np.where(shape.covers(xs[columns], ys[rows]), index, regions[window])
        return regions


def has_same_shape(first: tuple[int, ...], second: tuple[int, ...]) -> bool:
    """Whether one (width, height) is the other at another scale, but for rounding."""
    rounding = max(_SHAPE_TOLERANCE, 1 / min(*first, *second))
    return abs(first[0] * second[1] / (first[1] * second[0]) - 1) <= rounding


def distinct_names(names: Sequence[str]) -> list[str]:
    """With a number after each repeat, and after a name that rle keeps for the rest of the picture."""
    taken = {REST}
    distinct = []
    for given in names:
        name = given.strip() or "unnamed"
        candidates = (name if number == 1 else f"{name}#{number}" for number in itertools.count(1))
        distinct.append(next(candidate for candidate in candidates if candidate not in taken))
        taken.add(distinct[-1])
    return distinct


def _spelled(shape: Shape) -> object:
    if isinstance(shape, Runs):
        return shape.lengths.tolist(), shape.height, shape.scale
    return [ring.tolist() for ring in shape.rings]


def _pixels(shares: Array, length: int) -> Array:
    return (shares * length).astype(np.intp)


def _inside_ring(ring: Array, xs: Array, ys: Array) -> Array:
    """(H, W) by the even-odd rule: a point is inside if an odd number of edges cross its row to its left."""
    start_x, start_y = ring.T
    end_x, end_y = np.roll(ring, -1, axis=0).T
    rows, edges = np.nonzero((start_y <= ys[:, None]) != (end_y <= ys[:, None]))
    along = (ys[rows] - start_y[edges]) / (end_y - start_y)[edges]
    crossings = start_x[edges] + along * (end_x - start_x)[edges]
    order = np.argsort(xs)
    toggles = np.zeros((len(ys), len(xs) + 1), dtype=bool)
    np.logical_xor.at(toggles, (rows, np.searchsorted(xs[order], crossings)), True)
    return np.logical_xor.accumulate(toggles, axis=1)[:, np.argsort(order)]
