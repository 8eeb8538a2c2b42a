"""A table's columns. One is taken out by giving it its usual value, and put in with another row's."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from typing_extensions import override

from rle_cli.audit.editor import Attribution, Editor, Feature, Features, pair_attributions
from rle_cli.audit.naming import parts_named
from rle_cli.errors import UsageError, did_you_mean
from rle_cli.presentation.wording.numbers import counted
from rle_cli.results.findings import FindingKind
from rle_cli.results.result import Result

if TYPE_CHECKING:
    from pandas import DataFrame, Series

    from rle_cli.modalities.table.rows import Columns

_MOST_LISTED = 12
_QUANTILES = np.linspace(0, 1, 101)  # every percentile, and both extremes


class Column(Feature):
    """A column, or a --group of them."""

    kind: FindingKind = "column"


class TableEditor(Editor):
    """An edited input, and a value too, is a DataFrame of one row."""

    leading_share = 0.1
    has_one_class = False
    has_real_values = True

    @override
    def attributions(self, result: Result) -> Iterator[Attribution]:
        explanation = result.explanation
        columns = [Column(name) for name in explanation.parts]
        errors = explanation.effects.errors
        for column, effect, error in zip(columns, explanation.effects.attributions, errors, strict=True):
            yield Attribution((column,), effect, error)
        yield from pair_attributions(explanation, columns)

    @override
    def features_named(self, name: str, parts: "Columns") -> list[Features]:
        named = parts_named(name, parts.names)
        if named:
            return [tuple(map(Column, names)) for names in named]
        for group in parts.names:
            if parts_named(name, parts.columns_of([group])):
                raise UsageError(f"is edited only as part of the --group {group!r}; name that group")
        columns = list(parts.original.cells.columns)
        if parts_named(name, columns):
            raise UsageError("is a --fixed column, which is never edited; audit without --fixed")
        known = f" It takes {', '.join(map(repr, columns))}."
        if len(columns) > _MOST_LISTED:
            known = f" It takes {counted(len(columns), 'column')}."
        raise UsageError(f"is no column that the model takes.{did_you_mean(name, parts.names) or known}")

    @override
    def value(self, parts: "Columns", feature: Column) -> "DataFrame":
        return parts.original.cells[parts.columns_of([feature.name])]

    def background_values(self, parts: "Columns", features: Sequence[Column]) -> list[tuple["DataFrame", ...]]:
        """The columns of a group or a pair take their values from one row, so that they go together."""
        from pandas.util import hash_pandas_object

        rows = parts.original.background[parts.columns_of([feature.name for feature in features])]
        # In an order that goes by the cells, and not by where the rows stand in their file.
        rows = rows.iloc[np.argsort(hash_pandas_object(rows, index=False).to_numpy())].reset_index(drop=True)
        chosen = sorted({position for _, column in rows.items() for position in _spanning_rows(column)})
        by_feature = [rows[parts.columns_of([feature.name])] for feature in features]
        return [tuple(cells.iloc[[position]] for cells in by_feature) for position in chosen]

    @override
    def without(self, parts: "Columns", features: Sequence[Column]) -> "DataFrame":
        is_kept = ~np.isin(parts.names, [feature.name for feature in features])
        return parts.build(parts.check_layout(is_kept))

    @override
    def with_values(
        self,
        parts: "Columns",
        values: Mapping[Column, "DataFrame"],
        rng: np.random.Generator,
    ) -> "DataFrame":
        row = parts.untouched_row.copy()
        for cells in values.values():
            for name, cell in cells.items():
                row[name] = cell.array
        return row

    @override
    def is_unchanged(self, edited: "DataFrame", parts: "Columns") -> bool:
        # As objects, so that the cells are compared and not the types of their columns.
        return edited.astype(object).equals(parts.untouched_row.astype(object))

    @override
    def batch(self, inputs: list["DataFrame"]) -> "DataFrame":
        import pandas as pd

        return pd.concat(inputs, ignore_index=True)

    @override
    def shown(self, edited: "DataFrame", parts: "Columns", features: Sequence[Column]) -> str:
        columns = parts.columns_of([feature.name for feature in features])
        return parts.cells_text(edited[columns])


def _spanning_rows(column: "Series") -> list[int]:
    """The index of a row for each distinct value. Of many numbers or dates, for each quantile and for an empty cell."""
    distinct = column.drop_duplicates()
    is_ordered = column.dtype.kind in "iufmM"
    if not is_ordered or len(distinct) <= len(_QUANTILES):
        return distinct.index.tolist()
    ranked = distinct.dropna().sort_values().index
    ranks = np.round(_QUANTILES * (len(ranked) - 1)).astype(int)
    return [*ranked[ranks], *distinct.index[distinct.isna()]]
