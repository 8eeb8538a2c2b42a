"""A table row cut into columns, with background rows as its references."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from rle_cli.core import LAYOUT_TYPE, Array, Parts, Unordered

_CELLS_IN_A_CHUNK = 1_000_000


@dataclass(frozen=True)
class Row:
    """One row and its background, in the model's columns."""

    cells: pd.DataFrame
    background: pd.DataFrame


class Columns(Parts[Row]):
    def __init__(self, row: Row) -> None:
        self.names = list(row.cells.columns)
        self.original, self.geometry = row, Unordered(kind="columns", n=len(self.names))
        self.references, self.chunk = len(row.background), max(self.chunk, _CELLS_IN_A_CHUNK // len(self.names))
        self._pools = [_pool(row.cells[name], row.background[name]) for name in self.names]
        self._codes = np.column_stack([pd.factorize(pool)[0] for pool in self._pools]).astype(LAYOUT_TYPE)

    def record_fields(self) -> dict[str, Any]:
        return {"values": ["" if pd.isna(pool[0]) else _show(pool[0]) for pool in self._pools]}

    def trial_layouts(self, count: int, rng: np.random.Generator) -> Array:
        return rng.integers(-self.references, 0, (count, len(self.names)))

    def build(self, layouts: Array) -> pd.DataFrame:
        sources = np.maximum(-layouts, 0).T
        columns = zip(self.names, self._pools, sources, strict=True)
        # With the type stated, pandas does not turn None among strings into NaN.
        return pd.DataFrame({name: pd.Series(pool.take(rows), dtype=pool.dtype) for name, pool, rows in columns})

    def keys(self, layouts: Array) -> Sequence[Hashable]:
        codes = np.take_along_axis(self._codes, np.maximum(-layouts, 0), axis=0)
        return np.ascontiguousarray(codes).view(f"V{codes.itemsize * codes.shape[1]}").ravel().tolist()


def _pool(cell: pd.Series, background: pd.Series) -> Array | ExtensionArray:
    """The row's value followed by the background's, in one type."""
    if cell.dtype == background.dtype and isinstance(cell.dtype, np.dtype) and cell.dtype.kind in "biuf":
        return np.concatenate([cell.to_numpy(), background.to_numpy()])  # pandas takes ten times as long
    if cell.isna().all() and not pd.api.types.is_numeric_dtype(background):
        cell = cell.astype(background.dtype)
    return pd.concat([cell, background], ignore_index=True).array


def _show(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float | np.floating) else str(value)
