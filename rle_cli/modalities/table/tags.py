"""--id-column and --label-column: what a table says of its rows, apart from what the model gets."""

from collections.abc import Sequence

import pandas as pd

from rle_cli.errors import UsageError
from rle_cli.modalities.table.cells import column_key, match_columns
from rle_cli.settings import Settings

Tags = dict[str, str | None]  # by the record's keys


def row_tags(table: pd.DataFrame, for_model: Sequence[str], settings: Settings) -> list[Tags]:
    columns = {}
    for key, name in settings.tag_columns.items():
        if column_key(name) in map(column_key, for_model):
            raise UsageError(f"--{key}-column {name!r} is a column that the model takes; leave the option out")
        (own,) = match_columns(table, [name], "the table")
        columns[key] = [_as_written(cell) for cell in table[own].astype(object).where(table[own].notna(), "")]
    return [{key: cells[row] for key, cells in columns.items()} for row in range(len(table))]


def _as_written(cell: object) -> str | None:
    """One empty cell turns a column of whole numbers into floats."""
    text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
    return text.strip().encode(errors="replace").decode() or None
