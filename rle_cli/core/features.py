"""What a row's counterfactual may change, and how far apart rows lie."""

from dataclasses import dataclass

import numpy as np

from rle_cli.core.arrays import Array


@dataclass(frozen=True)
class Feature:
    """The c columns that change as one: a single column, a group, or the columns of a one-hot code.

    A cell's *coordinate* is its number as a share of the column's range, or its category's code. It is NaN if the
    value is missing or unknown. The k *choices* are the other values that the row may take, each from a reference.
    """

    parts: Array  # (c,) each column's part; n for a fixed column
    is_category: Array  # (c,)
    own: Array  # (c,) the row's coordinates
    coordinates: Array  # (references, c)
    choices: Array  # (k,) a reference for each: in rising order for one column of numbers, else the commonest first
    choice_of_reference: Array  # (references,) or -1 if its value is the row's own, or may not be taken

    @property
    def is_ordered(self) -> bool:
        """Whether its choices lie on a line."""
        return len(self.parts) == 1 and not self.is_category[0]

    def distances(self, points: Array, others: Array) -> Array:
        """(m, r) Gower's distance between (m, c) and (r, c) coordinates. Two categories are 1 apart, one-hot or not."""
        gaps = np.abs(points[:, None] - others)
        gaps = np.where(self.is_category, np.sign(gaps), gaps)
        return np.fmin(gaps, 1).sum(axis=2) / min(len(self.parts), 2)  # fmin gives 1 for NaN

    def changed_parts(self, choice: int) -> Array:
        """The parts whose cells a choice changes."""
        return self.parts[self.coordinates[self.choices[choice]] != self.own]
