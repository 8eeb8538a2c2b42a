"""A tree model's copy, laid out for one row and its references."""

from collections.abc import Callable
from dataclasses import dataclass

from rle_cli.core.arrays import Array

BLOCK = 64  # references are handled so many at a time, as the bits of one integer
LEAF = -1  # in place of a child
ROUNDING = 2e-5  # by which a copy may differ from its model, of the outputs' size; libraries add leaves up in float32


@dataclass(frozen=True)
class TreeGame:
    """The nodes of all the trees, and which way the row and each reference go at each.

    A *margin* is a sum of one leaf from each tree: a regressor's output, a forest's probability, a booster's logit.
    """

    roots: Array  # (trees,)
    left: Array  # (nodes,) each node's child, or LEAF
    right: Array  # (nodes,)
    depth: int  # the most splits above any leaf
    part: Array  # (nodes,) the part that a split reads; n for one that is the row's own in every copy
    row_goes_left: Array  # (nodes,)
    references_go_left: Array  # (blocks, nodes) uint64, with bit r for the block's reference r
    leaf_values: Array  # (nodes, margins)
    intercepts: Array  # (margins,)
    score: Callable[[Array], Array]  # (m, margins) -> (m, targets)
    is_classifier: bool  # whether the scores come from probabilities
