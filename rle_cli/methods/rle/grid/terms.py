"""The surrogate's terms: what is measured about each layout."""

from dataclasses import dataclass

import numpy as np

from rle_cli.core import Array, untouched_layout
from rle_cli.methods.rle.adjacency import adjacency, pair_ids, sums_by_part


@dataclass(frozen=True)
class Block:
    """k terms that share one ridge penalty: one for each patch, or one for each of some pairs."""

    name: str
    values: Array  # (m, k)
    shares: Array  # (k, n) how much of each term's coefficient goes to each patch's attribution
    pairs: Array | None = None  # (k,) the pairs' ids
    has_mean: bool = False  # whether the terms shrink toward their own mean, not toward zero


def own_blocks(layouts: Array) -> list[Block]:
    """For (m, n) layouts: how often each patch occurs, whether it does, and whether it is in its own slot."""
    n = layouts.shape[1]
    counts = sums_by_part(layouts, 1)
    return [
        # Some patch always fills a slot, so a count is set against the average patch's.
        Block("count", counts, np.eye(n) - 1 / n),
        Block("present", counts > 0, np.eye(n), has_mean=True),
        Block("home", layouts == untouched_layout(n), np.eye(n), has_mean=True),
    ]


def adjacent_block(name: str, layouts: Array, edges: Array, pairs: Array, has_mean: bool = False) -> Block:
    """Whether each of (k,) pairs is adjacent. A pair that the picture itself has gives half to each of its patches."""
    n = layouts.shape[1]
    in_picture = np.isin(pairs, pair_ids(edges[:, 0], edges[:, 1], n))
    first, second = np.divmod(pairs, n)
    halves = (np.eye(n)[first] + np.eye(n)[second]) / 2
    shares = np.where(in_picture[:, None], halves, 0.0)
    return Block(name, adjacency(layouts, edges)[:, pairs].toarray(), shares, pairs, has_mean)


class Design:
    """The design matrix: blocks side by side, and then one column for the sum of each block that has a mean.

    A *group* is the columns that share a penalty: a block, or a block's mean.
    """

    def __init__(self, blocks: list[Block]) -> None:
        self._blocks = blocks
        self._n_parts = blocks[0].shares.shape[1]
        groups = {block.name: block.values for block in blocks}
        for block in blocks:
            if block.has_mean:
                groups[_mean_name(block)] = block.values.sum(axis=1)[:, None]
        self.matrix = np.hstack(list(groups.values()), dtype=np.float32)  # (m, p)
        self.group_names = list(groups)
        self.groups = np.repeat(np.arange(len(groups)), [values.shape[1] for values in groups.values()])  # (p,)

    def pair_effects(self, coefficients: Array) -> Array:
        """(n, n) symmetric: each pair's coefficient among the (p,), with its block's mean."""
        n = self._n_parts
        effects = np.zeros(n * n)
        for block in self._blocks:
            if block.pairs is None:
                continue
            own = coefficients[self._columns(block.name)]
            if block.has_mean:
                own = own + coefficients[self._columns(_mean_name(block))]
            effects[block.pairs] += own
        upper = effects.reshape(n, n)
        return upper + upper.T

    def attribution_contrasts(self) -> Array:
        """(p, n): the coefficients times this are the attributions."""
        contrasts = np.zeros((len(self.groups), self._n_parts))
        for block in self._blocks:
            contrasts[self._columns(block.name)] = block.shares
            if block.has_mean:
                contrasts[self._columns(_mean_name(block))] = block.shares.sum(axis=0)
        return contrasts

    def _columns(self, group_name: str) -> Array:
        return np.flatnonzero(self.groups == self.group_names.index(group_name))


def _mean_name(block: Block) -> str:
    return f"mean of {block.name}"
