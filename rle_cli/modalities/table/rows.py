"""A table row cut into columns, with background rows as its references."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from pandas.api.extensions import ExtensionArray
from typing_extensions import override

from rle_cli.core import LAYOUT_TYPE, Array, Check, Parts, Unordered, layouts_of, untouched_layout
from rle_cli.core.sections import EditedRow, RowSection, Section
from rle_cli.modalities.table.feed import DATE_COLUMNS, STRAY_WORDS, holds_dates
from rle_cli.modalities.table.groups import columns_by_part

_CELLS_IN_A_CHUNK = 1_000_000  # about 8 MB of numbers
_LARGEST_EXACT_INTEGER = 2**53  # in a float


@dataclass(frozen=True)
class Row:
    """One row and its background, in the model's columns."""

    cells: pd.DataFrame
    background: pd.DataFrame
    stray_words: dict[str, str] = field(default_factory=dict)  # by the column of numbers that each turned into text


class Columns(Parts[Row]):
    """A part is a column, or a group of them. A fixed column is in no part, and always has the row's own value.

    Each column has a pool of values: the row's own at index 0, and background row k's at index k + 1.
    """

    def __init__(self, row: Row, groups: Sequence[str] = (), fixed: Sequence[str] = ()) -> None:
        self._columns = list(row.cells.columns)
        parts = columns_by_part(self._columns, groups, fixed)
        position_of = {name: position for position, name in enumerate(self._columns)}
        # For each part, the positions of its columns.
        self._members = [[position_of[name] for name in members] for members in parts.values()]

        self.original = row
        self.names = list(parts)
        self.geometry = Unordered(kind="columns", n=len(self.names))
        self.references = len(row.background)
        self.chunk = max(self.chunk, _CELLS_IN_A_CHUNK // len(self._columns))

        self._pools = [_pool(row.cells[name], row.background[name]) for name in self._columns]
        # (1 + references, columns): equal values of a column have equal codes.
        self._codes = np.column_stack([pd.factorize(pool)[0] for pool in self._pools]).astype(LAYOUT_TYPE)
        pools = zip(self._columns, self._pools, strict=True)
        self._date_columns = [name for name, pool in pools if pool.dtype.kind == "O" and holds_dates(pd.Series(pool))]

    @override
    def sections(self) -> list[Section]:
        return [RowSection(values=self._shown_values(untouched_layout(len(self.names))))]

    @override
    def check_layout(self, present: Array) -> Array:
        return layouts_of(present, self._usual_rows)[None]

    @override
    def edited_input(self, check: Check) -> EditedRow:
        (layout,) = self.check_layout(check.present(len(self.names)))
        return EditedRow(values=self._shown_values(layout))

    @cached_property
    def untouched_row(self) -> pd.DataFrame:
        """The row as the model gets it. It is shared, so copy it before an edit."""
        return self.build(untouched_layout(len(self.names))[None])

    def columns_of(self, names: Sequence[str]) -> list[str]:
        """The columns of the parts with these names, in the table's order."""
        chosen = [members for name, members in zip(self.names, self._members, strict=True) if name in names]
        positions = sorted(position for members in chosen for position in members)
        return [self._columns[position] for position in positions]

    @staticmethod
    def cells_text(row: pd.DataFrame) -> str:
        """A frame's first row, as "age = 31, city = (empty)"."""
        return ", ".join(f"{name} = {_show(column.iloc[0], missing='(empty)')}" for name, column in row.items())

    @override
    def tree_values(self, by_column: Callable[[Any, Any], Array]) -> Callable[[Array], Array] | None:
        if any(len(members) > 1 for members in self._members):  # a group's value is not the sum of its columns'
            return None
        positions = [members[0] for members in self._members]

        def by_part(references: Array) -> Array:
            """(k,) background rows -> (outputs, parts)."""
            # Built as any other copy, so that fixed columns have the row's values there too.
            nothing_present = np.tile(-1 - references[:, None], len(self.names))
            row = self.build(untouched_layout(len(self.names))[None])
            return by_column(row, self.build(nothing_present))[:, positions]

        return by_part

    @override
    def trial_layouts(self, count: int, rng: np.random.Generator) -> Array:
        return rng.integers(-self.references, 0, (count, len(self.names)))

    @override
    def build(self, layouts: Array) -> pd.DataFrame:
        columns = {}
        for name, pool, indices in zip(self._columns, self._pools, self._pool_indices(layouts).T, strict=True):
            # With the type stated, pandas does not turn None among strings into NaN.
            columns[name] = pd.Series(pool.take(indices), dtype=pool.dtype)
        batch = pd.DataFrame(columns)
        if self._date_columns:
            batch.attrs[DATE_COLUMNS] = self._date_columns
        if self.original.stray_words:
            batch.attrs[STRAY_WORDS] = self.original.stray_words
        return batch

    @override
    def keys(self, layouts: Array) -> Sequence[Hashable]:
        codes = np.take_along_axis(self._codes, self._pool_indices(layouts), axis=0)
        row_as_bytes = np.dtype((np.void, codes.itemsize * codes.shape[1]))
        return np.ascontiguousarray(codes).view(row_as_bytes).ravel().tolist()

    def _pool_indices(self, layouts: Array) -> Array:
        """(m, parts) layouts -> (m, columns): each cell's index in its column's pool."""
        by_part = np.maximum(-layouts, 0)
        own_value = np.zeros((len(layouts), 1), dtype=by_part.dtype)
        return np.hstack([by_part, own_value])[:, self._part_of_column]

    @cached_property
    def _part_of_column(self) -> Array:
        """(columns,) each column's part. Fixed columns get the number after the last part's."""
        part_of = np.full(len(self._columns), len(self.names))
        for part, members in enumerate(self._members):
            part_of[members] = part
        return part_of

    @cached_property
    def _usual_rows(self) -> Array:
        """(parts,) for each part, a background row that has its usual value."""
        background = self.original.background
        rows = [_usual_row(background.iloc[:, members], self._codes[1:, members]) for members in self._members]
        return np.array(rows)

    def _shown_values(self, layout: Array) -> list[str]:
        """Each part's value in the copy with this (parts,) layout."""
        (indices,) = self._pool_indices(layout[None])
        shown = []
        for members in self._members:
            cells = {self._columns[k]: _show(self._pools[k][indices[k]]) for k in members}
            shown.append(_show_part(cells))
        return shown


def _usual_row(columns: pd.DataFrame, codes: Array) -> int:
    """Where a column of numbers has its median. Anything else, a group too, is taken at its commonest.

    `codes` is (rows, columns), as `columns` is.
    """
    first = columns.iloc[:, 0].reset_index(drop=True)
    is_mostly_numbers = types.is_any_real_numeric_dtype(first) and first.notna().mean() >= 0.5
    if columns.shape[1] == 1 and is_mostly_numbers:
        ranked = first.dropna().sort_values(kind="stable").index
        return int(ranked[(len(ranked) - 1) // 2])
    _, rows, counts = np.unique(codes, axis=0, return_index=True, return_counts=True)
    return int(rows[counts.argmax()])


def _pool(cell: pd.Series, background: pd.Series) -> Array | ExtensionArray:
    """The row's value followed by the background's, in one type."""
    if cell.dtype == background.dtype and isinstance(cell.dtype, np.dtype) and cell.dtype.kind in "biuf":
        return np.concatenate([cell.to_numpy(), background.to_numpy()])  # pandas takes ten times as long
    if cell.isna().all() and not types.is_numeric_dtype(background):
        cell = cell.astype(background.dtype)
    return pd.concat([cell, background], ignore_index=True).array


def _show_part(cells: dict[str, str]) -> str:
    """A part's cells as one text. One-hot columns are told by the one that is set."""
    set_columns = [name for name, cell in cells.items() if cell not in ("0", "False")]
    is_one_hot = len(cells) > 1 and len(set_columns) == 1 and cells[set_columns[0]] in ("1", "True")
    if is_one_hot:
        return set_columns[0]
    return ", ".join(cells.values())


def _show(value: Any, missing: str = "") -> str:
    if pd.isna(value) is True:
        return missing
    if not isinstance(value, float | np.floating):
        return str(value)
    if value.is_integer() and abs(float(value)) <= _LARGEST_EXACT_INTEGER:
        return str(int(value))
    return f"{value:.10g}"
