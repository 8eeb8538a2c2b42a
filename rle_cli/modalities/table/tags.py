"""--id-column and --label-column: what a table says of its rows, apart from what the model gets."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rle_cli.errors import UsageError
from rle_cli.modalities.table.cells import Cells, column_key, match_columns
from rle_cli.modalities.table.unusable import refuse_unusable
from rle_cli.settings import InputOptions

Tags = dict[str, str | None]  # by the record's keys


def row_tags(table: Cells, positions: Sequence[int], for_model: Sequence[str], settings: InputOptions) -> list[Tags]:
    """The id and the label of the rows at these positions. `for_model` names the columns that the model takes."""
    tags: list[Tags] = [{} for _ in positions]
    for key, name in settings.tag_columns.items():
        if column_key(name) in map(column_key, for_model):
            raise UsageError(f"--{key}-column {name!r} is a column that the model takes; leave the option out")
        (column,) = match_columns(table.frame, [name], "the table")
        refuse_unusable(table, [column])
        for tags_of_row, cell in zip(tags, table.frame[column].iloc[list(positions)], strict=True):
            tags_of_row[key] = _as_written(cell)
    return tags


def _as_written(cell: Any) -> str | None:
    if pd.isna(cell) is True:
        return None
    # In a DataFrame, one empty cell turns a column of whole numbers into floats.
    if isinstance(cell, float | np.floating) and cell.is_integer():
        return str(int(cell))
    return str(cell).strip().encode(errors="replace").decode() or None
