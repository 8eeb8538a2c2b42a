"""A table row cut into columns, with background rows as its references."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from rle_cli.core import LAYOUT_TYPE, Array, Check, Parts, Unordered, layouts_of, untouched_layout
from rle_cli.modalities.table.groups import grouped

_CELLS_IN_A_CHUNK = 1_000_000


@dataclass(frozen=True)
class Row:
    """One row and its background, in the model's columns."""

    cells: pd.DataFrame
    background: pd.DataFrame


class Columns(Parts[Row]):
    """A part is a column, or a group of them."""

    def __init__(self, row: Row, groups: Sequence[str] = ()) -> None:
        self._columns = list(row.cells.columns)
        self.names, self._part_of = grouped(self._columns, groups)
        self.original, self.geometry = row, Unordered(kind="columns", n=len(self.names))
        self.references, self.chunk = len(row.background), max(self.chunk, _CELLS_IN_A_CHUNK // len(self._columns))
        self._pools = [_pool(row.cells[name], row.background[name]) for name in self._columns]
        self._codes = np.column_stack([pd.factorize(pool)[0] for pool in self._pools]).astype(LAYOUT_TYPE)

    def record_fields(self) -> dict[str, Any]:
        return {"values": self._shown(untouched_layout(len(self.names)))}

    def check_layout(self, present: Array) -> Array:
        return layouts_of(present, self._usual)[None]

    def check_fields(self, check: Check) -> dict[str, Any]:
        return {"of": "parts", "values": self._shown(self.check_layout(check.present(len(self.names)))[0])}

    def columns_of(self, names: Sequence[str]) -> list[str]:
        return [column for column, part in zip(self._columns, self._part_of, strict=True) if self.names[part] in names]

    @staticmethod
    def cells_text(row: pd.DataFrame) -> str:
        cells = ((name, column.iloc[0]) for name, column in row.items())
        return ", ".join(f"{name} = {'(empty)' if pd.isna(cell) else _show(cell)}" for name, cell in cells)

    def tree_values(self, by_column: Callable[[Any, Any], Array]) -> Callable[[Array], Array] | None:
        if len(self.names) < len(self._columns):  # a group's value is not the sum of its columns'
            return None
        return lambda references: by_column(self.original.cells, self.original.background.iloc[references])

    def trial_layouts(self, count: int, rng: np.random.Generator) -> Array:
        return rng.integers(-self.references, 0, (count, len(self.names)))

    def build(self, layouts: Array) -> pd.DataFrame:
        columns = zip(self._columns, self._pools, self._sources(layouts).T, strict=True)
        # With the type stated, pandas does not turn None among strings into NaN.
        return pd.DataFrame({name: pd.Series(pool.take(rows), dtype=pool.dtype) for name, pool, rows in columns})

    def keys(self, layouts: Array) -> Sequence[Hashable]:
        codes = np.take_along_axis(self._codes, self._sources(layouts), axis=0)
        return np.ascontiguousarray(codes).view(f"V{codes.itemsize * codes.shape[1]}").ravel().tolist()

    def _sources(self, layouts: Array) -> Array:
        """(m, columns) each cell's place in its column's pool."""
        return np.maximum(-layouts, 0)[:, self._part_of]

    @cached_property
    def _usual(self) -> Array:
        """(n,) for each part, a background row that has its usual value."""
        members = (np.flatnonzero(self._part_of == part) for part in range(len(self.names)))
        return np.array([_usual_row(self.original.background.iloc[:, own], self._codes[1:, own]) for own in members])

    def _shown(self, layout: Array) -> list[str]:
        cells = [pool[source] for pool, source in zip(self._pools, self._sources(layout[None])[0], strict=True)]
        by_part: list[dict[str, str]] = [{} for _ in self.names]
        for part, column, cell in zip(self._part_of, self._columns, cells, strict=True):
            by_part[part][column] = "" if pd.isna(cell) else _show(cell)
        return [_show_group(own) if len(own) > 1 else next(iter(own.values())) for own in by_part]


def _usual_row(columns: pd.DataFrame, codes: Array) -> int:
    """Where a column of numbers has its median. Anything else, a group too, is taken at its commonest."""
    first = columns.iloc[:, 0].reset_index(drop=True)
    if columns.shape[1] == 1 and pd.api.types.is_any_real_numeric_dtype(first) and first.notna().mean() >= 0.5:
        ranked = first.dropna().sort_values(kind="stable").index
        return int(ranked[(len(ranked) - 1) // 2])
    _, rows, counts = np.unique(codes, axis=0, return_index=True, return_counts=True)
    return int(rows[counts.argmax()])


def _show_group(cells: dict[str, str]) -> str:
    """One-hot columns are told by the one that is set."""
    chosen = [name for name, cell in cells.items() if cell not in ("0", "False")]
    is_one_hot = len(chosen) == 1 and cells[chosen[0]] in ("1", "True")
    return chosen[0] if is_one_hot else ", ".join(cells.values())


def _pool(cell: pd.Series, background: pd.Series) -> Array | ExtensionArray:
    """The row's value followed by the background's, in one type."""
    if cell.dtype == background.dtype and isinstance(cell.dtype, np.dtype) and cell.dtype.kind in "biuf":
        return np.concatenate([cell.to_numpy(), background.to_numpy()])  # pandas takes ten times as long
    if cell.isna().all() and not pd.api.types.is_numeric_dtype(background):
        cell = cell.astype(background.dtype)
    return pd.concat([cell, background], ignore_index=True).array


def _show(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float | np.floating) else str(value)
