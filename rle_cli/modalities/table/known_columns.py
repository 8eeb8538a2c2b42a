"""What the model and the background know of a table's columns."""

import functools
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from rle_cli.core import Column, Schema, Unplaced
from rle_cli.errors import MisfitError
from rle_cli.modalities.table.categories import visible_spelling


def known_columns(schema: Schema, tables: Sequence[pd.DataFrame]) -> dict[str, Column]:
    """What the model knows of each column, by the tables' names.

    Categories that it knows only behind the user's own code are kept if most cells are among them.
    """
    cells = _CellCounts(tables)
    columns = {}
    for position, column in schema.columns.items():
        if column.certain or (column.categories and cells.share_among(position, column.categories) > 0.5):
            columns[position] = column
    for position, unplaced in zip(_place_categories(schema.unplaced, cells), schema.unplaced, strict=True):
        columns[position] = Column("category", unplaced.categories, categorical_dtype=True)
    names = tables[0].columns
    return {names[position]: column for position, column in columns.items()}


class _CellCounts:
    """How often each spelling occurs in a column of several tables."""

    def __init__(self, tables: Sequence[pd.DataFrame]) -> None:
        self._tables = tables
        self._counts: dict[int, Counter[str]] = {}

    def share_among(self, position: int, categories: tuple[Any, ...]) -> float:
        """The share of a column's filled cells that are one of these categories."""
        if position not in self._counts:
            self._counts[position] = self._count(position)
        counts = self._counts[position]
        spellings = {visible_spelling(category) for category in categories}
        return sum(counts[spelling] for spelling in spellings) / max(counts.total(), 1)

    def _count(self, position: int) -> Counter[str]:
        counts: Counter[str] = Counter()
        for table in self._tables:
            for cell, count in table.iloc[:, position].value_counts().items():
                counts[visible_spelling(cell)] += count
        del counts[""]
        return counts


def _place_categories(lists: Sequence[Unplaced], cells: _CellCounts) -> tuple[int, ...]:
    """The column of each list of categories: the best alignment that keeps their order, by dynamic programming.

    A list scores the share of a column's cells that it holds, plus 1 if the column is known to be categorical.
    """

    @functools.cache
    def best_placement(first_list: int, first_column: int) -> tuple[float, tuple[int, ...]]:
        if first_list == len(lists):
            return 0, ()
        unplaced = lists[first_list]
        placements: list[tuple[float, tuple[int, ...]]] = [(-np.inf, ())]
        for position, is_categorical in unplaced.candidates.items():
            if position < first_column:
                continue
            score, later_positions = best_placement(first_list + 1, position + 1)
            if is_categorical:
                score += 1
            score += cells.share_among(position, unplaced.categories)
            placements.append((score, (position, *later_positions)))
        return max(placements)

    score, positions = best_placement(0, 0)
    if score < 0:
        raise MisfitError("the model does not record which columns its categories belong to; wrap it in a function")
    return positions


def columns_like(background: pd.DataFrame, known: Mapping[str, Column]) -> dict[str, Column]:
    """`known`, with what a typed background tells of the other columns, and of categories that the model lacks."""
    columns = dict(known)
    for name, cells in background.items():
        is_known = name in known
        if is_known and (known[name].kind != "category" or known[name].categories is not None):
            continue
        if isinstance(cells.dtype, pd.CategoricalDtype):
            categories = tuple(cells.cat.categories)
            columns[name] = Column(
                "category", categories, categorical_dtype=True, certain=is_known, source="background"
            )
        elif is_known or types.infer_dtype(cells) == "string":
            columns[name] = Column("category", tuple(cells.unique()), certain=is_known, source="background")
        elif types.is_datetime64_any_dtype(cells):
            columns[name] = Column("date")
        elif types.is_numeric_dtype(cells) and cells.notna().any():
            columns[name] = Column("number")
    return columns
