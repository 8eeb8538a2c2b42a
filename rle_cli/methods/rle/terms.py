"""The terms of rle's surrogate: what is measured about each layout."""

from dataclasses import dataclass

import numpy as np

from rle_cli.core import Array, untouched_layout
from rle_cli.methods.rle.adjacency import adjacency, pair_ids, sums_by_part

TOGETHER = ("together", "copies together")
# Up to here every two words get a term for being present together.
_TOGETHER_UP_TO = 40
# How much of a pair's effect is left at a distance of 1, 2, ... words.
_NEARNESS = (1, 0.6, 0.36, 0.2, 0.12)


@dataclass(frozen=True)
class Block:
    """Terms that share one penalty: one for each part, or one for each of some pairs."""

    name: str
    values: Array  # (m, k)
    cells: Array | None = None  # (k,) the pairs' cells in a flattened n×n matrix
    has_mean: bool = False  # whether the terms shrink toward their own mean, not toward zero
    in_input: Array | float = 1.0  # (k,) each term in the input, less its value without the part


def own_blocks(layouts: Array, ordered: bool) -> list[Block]:
    n = layouts.shape[1]
    counts = sums_by_part(layouts, 1)
    blocks = [
        Block("count", counts),
        Block("present", counts > 0, has_mean=True),
        Block("home", layouts == untouched_layout(n), has_mean=True),
    ]
    if ordered:  # a text model weighs a word by where it stands, most of all at the ends
        identity, places = np.eye(n, dtype=bool), np.linspace(-1, 1, n)
        blocks += [
            Block("first", identity[layouts[:, 0]], in_input=identity[0]),
            Block("last", identity[layouts[:, -1]], in_input=identity[-1]),
            Block("place", sums_by_part(layouts, places), in_input=places),
        ]
    return blocks


def slot_block(layouts: Array, strengths: Array) -> Block:
    """One term for each slot: the strength of the part that fills it."""
    centred = strengths - strengths.mean()
    centred /= centred.std() or 1
    return Block("slot", centred[layouts], in_input=centred)


def adjacent_block(name: str, layouts: Array, edges: Array, cells: Array, has_mean: bool = False) -> Block:
    formed = np.isin(cells, pair_ids(edges[:, 0], edges[:, 1], layouts.shape[1]))
    return Block(name, adjacency(layouts, edges)[:, cells].toarray(), cells, has_mean, formed)


def word_pair_blocks(layouts: Array, edges: Array, non_neighbours: Array) -> list[Block]:
    """Text's further terms, for the input's neighbours and for the cells of `non_neighbours`."""
    n = layouts.shape[1]
    slots = np.arange(n)
    forward = np.concatenate([pair_ids(edges[:, 0], edges[:, 1], n), non_neighbours])
    cells = np.concatenate([forward, forward % n * n + forward // n])
    near = np.zeros((len(layouts), len(cells)), dtype=np.float32)
    for distance, weight in enumerate(_NEARNESS[: n - 1], 1):
        apart = np.column_stack([slots[:-distance], slots[distance:]])
        before = adjacency(layouts, apart, ordered=True)[:, cells].toarray()
        if distance == 1:
            as_listed, reverse = np.hsplit(before, 2)
            order, both = as_listed - reverse, as_listed * reverse
        near = np.maximum(near, weight * before)
    written = len(edges)
    blocks = [
        adjacent_block("non-neighbours", layouts, edges, non_neighbours),
        Block("order", order[:, :written], forward[:written], has_mean=True),
        Block("non-neighbours order", order[:, written:], non_neighbours, in_input=0.0),
        # Without it, "a b a" would make other pairs stand in for what one order alone does.
        Block("both orders", both, forward, in_input=0.0),
        Block("near", near, cells, in_input=_near_in_input(cells, n)),
    ]
    if n <= _TOGETHER_UP_TO:
        # Both terms are 1 when neither word is there and 0 when one is there once. They have the
        # coefficient of "both present", and leave a word's own terms to mean its effect among all
        # the other words. That holds the whole of each pair, so an attribution gives half of it back.
        # The second also follows repeated words.
        surplus = np.minimum(sums_by_part(layouts, 1), 3).astype(np.int8) - 1
        i, j = np.triu_indices(n, 1)
        blocks += [
            Block("together", (surplus[:, i] < 0) & (surplus[:, j] < 0), pair_ids(i, j, n), in_input=-1.0),
            Block("copies together", surplus[:, forward // n] * surplus[:, forward % n], forward, in_input=-1.0),
        ]
    return [block for block in blocks if block.values.size]


def _near_in_input(cells: Array, n: int) -> Array:
    distance = cells % n - cells // n
    return np.array([0, *_NEARNESS, 0])[distance.clip(0, len(_NEARNESS) + 1)]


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

    def strengths(self, coefficients: Array) -> Array:
        """(n,): the effect of one more copy of each part, in the average slot."""
        strengths = coefficients[self.columns("count")]
        for block in self.blocks:
            if block.name == "slot":
                strengths = strengths + block.in_input * coefficients[self.columns("slot")].mean()
        return strengths

    def together(self) -> Array:
        """(columns, pairs): turns coefficients into each pair's effect of being present together."""
        pairs = pair_ids(*np.triu_indices(self.n, 1), self.n)
        reader = np.zeros((len(self.groups), len(pairs)))
        for block in self.blocks:
            if block.name in TOGETHER and block.cells is not None:
                reader[self.columns(block.name), pairs.searchsorted(block.cells)] = 1
        return reader

    def pair_matrix(self, names: tuple[str, ...], coefficients: Array) -> Array:
        """(n, n): the named blocks' effects in their cells, their means included."""
        cells = np.zeros(self.n**2)
        for block in self.blocks:
            if block.name in names:
                mean = coefficients[self.columns(f"mean of {block.name}")].sum()
                cells[block.cells] += coefficients[self.columns(block.name)] + mean
        return cells.reshape(self.n, self.n)

    def scales(self, importance: Array) -> Array:
        """Each column's prior variance within its group, from the importance of its parts."""
        scales = np.ones(len(self.groups))
        for block in self.blocks:
            if block.name != "strong":
                by_term = importance if block.cells is None else np.outer(importance, importance).ravel()[block.cells]
                scales[self.columns(block.name)] = by_term
        return scales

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
