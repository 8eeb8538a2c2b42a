"""A table's row as an audit holds it. An edit only lists the cells that it changes, since a DataFrame is slow."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from typing_extensions import override

from rle_cli.audit.editor import Editor

if TYPE_CHECKING:
    from pandas import DataFrame, Series

    from rle_cli.modalities.table.rows import Columns

Cells = tuple[Any, ...]  # of one column, or of a --group; an empty one is None


class Untouched:
    """A row with its background."""

    def __init__(self, parts: "Columns") -> None:
        self.parts = parts

    @cached_property
    def cells(self) -> dict[str, Any]:
        """By column."""
        return first_row(self.parts.original.cells)

    @cached_property
    def usual(self) -> dict[str, Any]:
        """Each column's usual value in the background."""
        return first_row(self.parts.build(self.parts.check_layout(np.zeros(len(self.parts.names), dtype=bool))))


@dataclass(frozen=True, eq=False)
class Row:
    """One row, or an edited copy."""

    untouched: Untouched
    changes: dict[str, Any] = field(default_factory=dict)  # the cells that differ, by column

    def cells(self, columns: tuple[str, ...]) -> Cells:
        """Those of some columns."""
        return tuple(self.changes.get(name, self.untouched.cells[name]) for name in columns)

    def with_cells(self, columns: tuple[str, ...], cells: Cells) -> "Row":
        """A copy with other values in those columns."""
        changes = self.changes | dict(zip(columns, cells, strict=True))
        own = self.untouched.cells
        return Row(self.untouched, {name: cell for name, cell in changes.items() if not _is_same(cell, own[name])})


class RowEditor(Editor):
    """The model gets DataFrames with the columns' own types."""

    batch_size = 1024
    kept_in_memory = 512

    @override
    def content(self, parts: "Columns") -> Row:
        return Row(Untouched(parts))

    @override
    def key(self, content: Row) -> bytes:
        return ascii(sorted(content.changes.items())).encode()

    @override
    def batch(self, contents: list[Row]) -> "DataFrame":
        untouched = contents[0].untouched.parts.untouched_row
        batch = untouched.iloc[[0] * len(contents)].reset_index(drop=True)
        for name in {name for row in contents for name in row.changes}:
            own = untouched[name].iloc[0]
            batch[name] = _column([row.changes.get(name, own) for row in contents], untouched[name])
        return batch

    @override
    def shown(self, untouched: Row, edited: Row) -> tuple[str, str]:
        """Only the cells that differ."""
        columns = [name for name in untouched.untouched.cells if name in edited.changes]
        cells_text = untouched.untouched.parts.cells_text
        return cells_text(self.batch([untouched])[columns]), cells_text(self.batch([edited])[columns])


def first_row(frame: "DataFrame") -> dict[str, Any]:
    """Its cells by column."""
    return {str(name): plain(column.iloc[0]) for name, column in frame.items()}


def plain(cell: Any) -> Any:
    """As a Python value, and None if it is empty."""
    import pandas as pd

    if pd.isna(cell) is True:
        return None
    return cell.item() if isinstance(cell, np.generic) else cell


def _is_same(first: Any, second: Any) -> bool:
    return bool(np.all(first == second)) if np.shape(first) == np.shape(second) else False


def _column(cells: list[Any], like: "Series") -> "Series":
    """In the type of the untouched row's column, unless a value would not survive that."""
    import pandas as pd

    given = pd.Series(cells, dtype=object)
    if isinstance(like.dtype, pd.CategoricalDtype) and not given.dropna().isin(like.dtype.categories).all():
        return given.astype("category")
    if like.dtype.kind in "iub":
        numbers = pd.to_numeric(given)
        if numbers.isna().any() or (numbers % 1 != 0).any():
            return numbers.astype(float)
    return given.astype(like.dtype)
