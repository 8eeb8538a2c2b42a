"""A table's columns. One is taken out by giving it its usual value, and put in with another row's."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from rle_cli.analysis.audit.editor import Editor, Sighting, Thing, pair_sightings
from rle_cli.results.result import Result

if TYPE_CHECKING:
    from pandas import DataFrame

    from rle_cli.modalities.table.rows import Columns


class ColumnEditor(Editor):
    kind, leading_share, has_one_class = "column", 0.1, False

    def sightings(self, result: Result) -> Iterator[Sighting]:
        record = result.record
        for part, name in enumerate(record.parts):
            yield Sighting((name,), record.attributions[part], record.stderr[part] if record.stderr else 0)
        yield from pair_sightings(record, record.parts)

    def piece(self, parts: "Columns", thing: Thing) -> "DataFrame":
        return parts.original.cells[parts.columns_of(thing)]

    def without(self, parts: "Columns", things: Sequence[Thing]) -> "DataFrame":
        return parts.build(parts.check_layout(~np.isin(parts.names, sum(things, ()))))

    def with_pieces(self, parts: "Columns", pieces: Sequence["DataFrame"], rng: np.random.Generator) -> "DataFrame":
        row = self.without(parts, ())
        for name, cell in (column for piece in pieces for column in piece.items()):
            row[name] = cell.array
        return row

    def batch(self, inputs: list["DataFrame"]) -> "DataFrame":
        import pandas as pd

        return pd.concat(inputs, ignore_index=True)

    def shown(self, edited: "DataFrame", parts: "Columns", things: Sequence[Thing]) -> str:
        return parts.cells_text(edited[parts.columns_of(sum(things, ()))])
