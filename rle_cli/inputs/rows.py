"""A table row cut into columns, with background rows as its references."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from rle_cli.core import LAYOUT_TYPE, Array
from rle_cli.settings import Modality


@dataclass(frozen=True)
class Row:
    """One row and its background, in the model's columns."""

    cells: pd.DataFrame
    background: pd.DataFrame


class Columns:
    modality: Modality = "tabular"

    def __init__(self, row: Row) -> None:
        self.names = list(row.cells.columns)
        self.edges: Array = np.empty((0, 2), dtype=int)
        self.references = len(row.background)
        self._pools = [_pool(row.cells[name], row.background[name]) for name in self.names]
        self._codes = np.column_stack([pd.factorize(pool)[0] for pool in self._pools]).astype(LAYOUT_TYPE)
        self.values = ["" if pd.isna(pool[0]) else _show(pool[0]) for pool in self._pools]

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
