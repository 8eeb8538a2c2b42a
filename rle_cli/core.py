"""The vocabulary that inputs, models and methods share.

An input is cut into n *parts* that sit in n *slots*. A *layout* is a row of n integers that says
which part fills each slot; -1 - k stands for "filled from reference k".
"""

import hashlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from rle_cli.settings import Modality, Scale

Array = NDArray[Any]
Advance = Callable[[int], None]
LAYOUT_TYPE = np.int16


def ignore_progress(count: int) -> None:
    """The `Advance` of a caller that shows no progress."""


def digest(data: bytes) -> bytes:
    """A short key for a long input."""
    return hashlib.sha256(data).digest()[:16]


def untouched_layout(n: int) -> Array:
    return np.arange(n, dtype=LAYOUT_TYPE)


def chain_edges(n: int) -> Array:
    """(n - 1, 2) neighbouring slots in a line."""
    return np.column_stack([np.arange(n - 1), np.arange(1, n)])


def grid_edges(side: int) -> Array:
    """(e, 2) slots that share a side in a square grid numbered row by row."""
    slots = np.arange(side * side).reshape(side, side)
    across = np.column_stack([slots[:, :-1].ravel(), slots[:, 1:].ravel()])
    down = np.column_stack([slots[:-1].ravel(), slots[1:].ravel()])
    return np.vstack([across, down])


def patch_bounds(length: int, side: int) -> Array:
    """The side + 1 pixel positions at which a picture's edge is cut."""
    return np.arange(side + 1) * length // side


def patch_map(height: int, width: int, side: int) -> Array:
    """(height, width): the patch that each pixel belongs to."""
    rows, columns = (np.repeat(np.arange(side), np.diff(patch_bounds(length, side))) for length in (height, width))
    return rows[:, None] * side + columns


def region_sums(heatmap: Array, regions: Array) -> Array:
    return np.bincount(regions.ravel(), weights=heatmap.ravel())


def region_means(heatmap: Array, regions: Array) -> Array:
    return region_sums(heatmap, regions) / np.bincount(regions.ravel())


class Parts(Hashable, Protocol):
    """An input cut up, which can turn layouts into a model's inputs."""

    modality: Modality
    names: list[str]
    edges: Array  # (e, 2) neighbouring slots
    references: int  # how many references a layout may name

    def build(self, layouts: Array) -> Any:
        """The model's inputs for (m, n) layouts."""

    def keys(self, layouts: Array) -> Sequence[Hashable]:
        """One key a layout, equal where the model's inputs are equal."""


@dataclass(frozen=True)
class Mosaic:
    """A batch of pictures that is not built yet: pixel p of picture k is
    `pixels[index[p] + shifts[k, slots[p]]]`. An engine builds a slice of it on its own device."""

    pixels: Array  # (p, 3) uint8
    index: Array  # (H, W)
    slots: Array  # (H, W)
    shifts: Array  # (m, n)

    def __len__(self) -> int:
        return len(self.shifts)

    def __getitem__(self, rows: slice) -> "Mosaic":
        return replace(self, shifts=self.shifts[rows])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        pictures = np.empty((len(self), *self.index.shape, 3), dtype=np.uint8)
        # One at a time stays in the processor's cache, and "clip" writes to `out` without a buffer.
        for picture, shifts in zip(pictures, self.shifts, strict=True):
            self.pixels.take(self.index + shifts.take(self.slots), axis=0, out=picture, mode="clip")
        return pictures


@dataclass(frozen=True)
class Canvas:
    """A picture that a method may cut in its own way."""

    picture: Array  # (H, W, 3) uint8
    # ((H, W) slots, (f, H, W, 3) references) -> a way to ask about layouts of that cut
    asker: Callable[[Array, Array], Callable[[Array], Array]]


@dataclass(frozen=True)
class Question:
    """All that a black-box method knows: the slots, a budget, and a way to ask."""

    ask: Callable[[Array], Array]  # (m, n) layouts -> (m, targets) scores
    n: int
    edges: Array
    budget: int
    seed: int = 0
    ordered: bool = False  # whether "a b" differs from "b a"
    references: int = 1
    tolerance: float | None = None
    runs: int = 1
    canvas: Canvas | None = None
    refine: float = 0.0  # the share of the budget for the canvas
    noise: Array | None = None  # (targets,) a random model's standard deviation


@dataclass(frozen=True)
class Subject:
    """What other packages' methods need: the whole input and the model's own functions."""

    original: Any  # (H, W, 3) uint8, or a string
    regions: Any  # the (H, W) map of patches, or each word's (start, end)
    score: Callable[[Any], Array]  # the model's inputs -> (m, targets) scores
    targets: int
    budget: int
    seed: int
    steps: int
    # () -> (a torch function from points to (m, targets) scores, the start point, the end point)
    path: Callable[[], tuple[Callable[[Any], Any], Any, Any]]
    tokenizer: Any = None


@dataclass(frozen=True)
class Estimate:
    """A method's answer for one target. The record documents the fields."""

    attributions: Array
    stderr: Array | None = None
    relations: Array | None = None
    relations_stderr: Array | None = None
    relations_shrinkage: Array | None = None
    directed: Array | None = None
    directed_stderr: Array | None = None
    together: Array | None = None
    together_stderr: Array | None = None
    baseline: float | None = None
    fidelity: float | None = None
    agreement: dict[str, float | None] | None = None
    exact: bool = False
    heatmap: Array | None = None
    samples: dict[str, Array] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class MethodTraits:
    """What the rest of rle has to know about a method."""

    function: str  # module:name under rle_cli.methods
    scale: Scale
    budgets: dict[Modality, int]  # the modalities that it takes, with their default budgets
    relation: str | None = None  # what its pairs measure
    whole_input: bool = False  # takes a Subject, not a Question
    gradients: bool = False
    fitted: bool = False
    options: tuple[str, ...] = ()  # options that only some methods read
    packages: tuple[str, ...] = ()
    revision: int = 2  # raise it when results change, so that stored ones are not reused
