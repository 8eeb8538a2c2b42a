"""Which part each of the trees' features comes from, found by changing one part at a time.

That holds for any steps before the trees, the user's own too. A category's one-hot columns all get its part, and so
are present or masked together. A feature that is made of several parts, as after a PCA, has no owner.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from rle_cli.core import Array
from rle_cli.models.sources.estimators.trees.readers import UnreadableTrees

UNMOVED = -1  # in place of an owner, for a feature that no part was seen to change


def differ(first: Array, second: Array) -> Array:
    """Cell by cell, where a missing value equals another. A step's last digits may depend on the batch."""
    return ~np.isclose(first, second, rtol=1e-9, atol=0, equal_nan=True)


def find_owners(
    features_of: Callable[[pd.DataFrame], Array], rows: pd.DataFrame, part_of_column: Array, is_read: Array
) -> Array:
    """(features,) each one's part, from copies of the first of the rows with one part from each of the others.

    `is_read` is (features,), and marks those that some split reads. Only they need an owner.
    """
    features = features_of(rows)
    owners = np.full(features.shape[1], UNMOVED)
    first_row = rows.iloc[np.zeros(len(rows), dtype=int)].reset_index(drop=True)
    expected = np.tile(features[0], (len(rows), 1))
    for part in np.unique(part_of_column):
        copies = first_row.copy()
        for column in np.flatnonzero(part_of_column == part):
            copies.isetitem(column, rows.iloc[:, column].array)
        changed = features_of(copies)
        has_moved = differ(changed, features[0]).any(axis=0) & is_read
        if (owners[has_moved] != UNMOVED).any():
            raise UnreadableTrees("several parts change one feature")
        owners[has_moved] = part
        expected[:, has_moved] = changed[:, has_moved]
    if differ(expected, features)[:, is_read].any():
        raise UnreadableTrees("a feature does not follow from one part alone")
    return owners
