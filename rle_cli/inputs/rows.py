"""A table row cut into columns, with background rows as its references."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from rle_cli.core import LAYOUT_TYPE, Array
from rle_cli.errors import InputError, UsageError, did_you_mean
from rle_cli.settings import Modality


@dataclass(frozen=True)
class Row:
    """One row and its background, in the model's columns."""

    cells: pd.DataFrame
    background: pd.DataFrame


def column_key(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())


def select_columns(table: pd.DataFrame, wanted: Sequence[str], source: str) -> pd.DataFrame:
    """The wanted columns in the wanted order and spelling; case and spacing do not matter."""
    spellings: dict[str, list[str]] = {}
    for name in table.columns:
        spellings.setdefault(column_key(name), []).append(name)
    found = {name: [name] if name in table else spellings.get(column_key(name), []) for name in wanted}
    if missing := [name for name, matches in found.items() if not matches]:
        spare = set(table.columns) - {match for matches in found.values() for match in matches}
        listed = ", ".join(map(repr, missing[:8])) + (" and more" if len(missing) > 8 else "")
        raise UsageError(f"{source} has no column {listed}; add or rename it.{did_you_mean(missing[0], spare)}")
    for name, matches in found.items():
        if len(matches) > 1:
            raise UsageError(f"{source}: columns {matches} all match {name!r}; keep one")
    return table[[matches[0] for matches in found.values()]].set_axis(list(wanted), axis=1)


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
        return pd.DataFrame({name: pool.take(rows) for name, pool, rows in columns})

    def keys(self, layouts: Array) -> Sequence[Hashable]:
        codes = np.take_along_axis(self._codes, np.maximum(-layouts, 0), axis=0)
        return np.ascontiguousarray(codes).view(f"V{codes.itemsize * codes.shape[1]}").ravel().tolist()


def _pool(cell: pd.Series, background: pd.Series) -> Array | ExtensionArray:
    """The row's value followed by the background's, in one type."""
    if cell.dtype == background.dtype and isinstance(cell.dtype, np.dtype) and cell.dtype.kind in "biuf":
        return np.concatenate([cell.to_numpy(), background.to_numpy()])  # pandas takes ten times as long
    is_number = pd.api.types.is_numeric_dtype
    if cell.isna().all() and not is_number(background):
        cell = cell.astype(background.dtype)
    elif is_number(background) and background.notna().any() and isinstance(cell.iloc[0], str):
        # One stray word makes the whole column of the input file text; only its own row fails.
        try:
            cell = pd.to_numeric(cell)
        except ValueError as error:
            raise InputError(f"{cell.name!r} is {cell.iloc[0]!r}, but the background has numbers there") from error
    elif is_number(cell) and pd.api.types.is_string_dtype(background.dropna()):
        cell = cell.map(_show).astype(background.dtype)  # a category such as "3" among "3", "5+"
    return pd.concat([cell, background], ignore_index=True).array


def _show(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float | np.floating) else str(value)
