"""The terms of the shuffles' surrogate: what is measured about each layout."""

from dataclasses import dataclass

import numpy as np

from rle_cli.core import Array, untouched_layout
from rle_cli.methods.rle.adjacency import adjacency, pair_ids, sums_by_part

_TOGETHER_UP_TO = 40  # words


@dataclass(frozen=True)
class Block:
    """Terms that share one penalty: one for each part, or one for each of some pairs."""

    name: str
    values: Array  # (m, k)
    cells: Array | None = None  # (k,) the pairs' cells in a flattened n×n matrix
    has_mean: bool = False  # whether the terms shrink toward their own mean, not toward zero
    in_input: Array | float = 1.0  # (k,) each term in the input, less its value without the part


def own_blocks(layouts: Array) -> list[Block]:
    counts = sums_by_part(layouts, 1)
    return [
        Block("count", counts),
        Block("present", counts > 0, has_mean=True),
        Block("home", layouts == untouched_layout(layouts.shape[1]), has_mean=True),
    ]


def adjacent_block(name: str, layouts: Array, edges: Array, cells: Array, has_mean: bool = False) -> Block:
    formed = np.isin(cells, pair_ids(edges[:, 0], edges[:, 1], layouts.shape[1]))
    return Block(name, adjacency(layouts, edges)[:, cells].toarray(), cells, has_mean, formed)


def word_blocks(layouts: Array, edges: Array) -> list[Block]:
    """Further terms for a text's shuffles, as stored by the method's first revision."""
    n, before = layouts.shape[1], adjacency(layouts, edges, ordered=True)
    written, turned = (pair_ids(first, second, n, ordered=True) for first, second in (edges.T, edges.T[::-1]))
    ahead, back = before[:, written].toarray(), before[:, turned].toarray()
    blocks = [
        Block("order", ahead - back, written, has_mean=True),
        Block("both orders", ahead * back, written, in_input=0),
    ]
    # "Neither is present" has the coefficient of "both are", and leaves a word's own terms to mean its effect among
    # all the others. That holds the whole of each pair, so an attribution gives half of it back.
    absent, (i, j) = sums_by_part(layouts, 1) == 0, np.triu_indices(n, 1)
    together = Block("together", absent[:, i] & absent[:, j], pair_ids(i, j, n), in_input=-1.0)
    return blocks + [together] * (n <= _TOGETHER_UP_TO)


class Design:
    """Blocks side by side, with one more column for the sum of each block that has a mean."""

    def __init__(self, blocks: list[Block]) -> None:
        self.blocks, self.n = blocks, blocks[0].values.shape[1]
        with_mean = [block for block in blocks if block.has_mean]
        sums = [block.values.sum(axis=1)[:, None] for block in with_mean]
        self.matrix = np.hstack([*(block.values for block in blocks), *sums], dtype=np.float32)
        sizes = [block.values.shape[1] for block in blocks] + [1] * len(with_mean)
        self.groups = np.repeat(np.arange(len(sizes)), sizes)
        self.group_names = [block.name for block in blocks] + [f"mean of {block.name}" for block in with_mean]

    def columns(self, name: str) -> Array:
        """A group's columns; none if the design has no such group."""
        return np.flatnonzero(self.groups == (self.group_names.index(name) if name in self.group_names else -1))

    def pair_matrix(self, names: tuple[str, ...], coefficients: Array) -> Array:
        """(n, n): the named blocks' effects in their cells, their means included."""
        cells = np.zeros(self.n**2)
        for block in self.blocks:
            if block.name in names:
                mean = coefficients[self.columns(f"mean of {block.name}")].sum()
                cells[block.cells] += coefficients[self.columns(block.name)] + mean
        return cells.reshape(self.n, self.n)

    def contributions(self) -> Array:
        """(columns, n): turns coefficients into each part's own effect in the input, plus half of
        each pair that it forms there."""
        n = self.n
        reader = np.zeros((len(self.groups), n))
        for block in self.blocks:
            if block.cells is None:
                # Some part always fills a slot, so a count is set against the average part's.
                parts = np.eye(n) - (block.name == "count") / n
            else:
                parts = (np.eye(n)[block.cells // n] + np.eye(n)[block.cells % n]) / 2
            weights = np.reshape(block.in_input, (-1, 1)) * parts
            reader[self.columns(block.name)] = weights
            reader[self.columns(f"mean of {block.name}")] = weights.sum(axis=0)
        return reader
