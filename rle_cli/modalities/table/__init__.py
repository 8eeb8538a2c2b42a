"""A table's rows, cut into columns. The modules below import pandas, so they are loaded on use."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typing_extensions import override

from rle_cli.core import Item, Parts, Schema, path_name
from rle_cli.modalities.base import MODALITIES, Feed, Modality, Viewer
from rle_cli.settings import CuttingOptions, ModelOptions, ReadingOptions

if TYPE_CHECKING:
    from rle_cli.modalities.table.rows import Row


def is_table_file(path: Path, named: bool) -> bool:
    """Going by its suffix. `named`: typed by the user, not met in a folder."""
    suffix = path.suffix.lower()
    if suffix in (".json", ".jsonl", ".ndjson"):
        return named  # in a folder, JSON is more often metadata than an input
    return suffix in (".csv", ".tsv", ".parquet", ".xlsx", ".xlsm")


def is_frame(given: object) -> bool:
    """Whether an object is a DataFrame or a Series, found without importing pandas."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(given, pandas.DataFrame | pandas.Series)


def as_rows(given: Any) -> Any:
    """A DataFrame as it is, and a Series as one row."""
    return given.to_frame().T.infer_objects() if given.ndim == 1 else given


class Tables(Modality["Row"]):
    """Each row is an input, and its columns are its parts."""

    name = "tabular"
    default_method = "ime"
    own_options = ("decimal", "exclude", "group", "vary")
    trial_calls = 1000  # in one batch, as a call's own cost would swamp that of a few rows
    leads_in_folders = False

    @override
    def claims(self, path: Path, settings: ReadingOptions, named: bool) -> bool:
        return is_table_file(path, named) and not settings.column

    @override
    def reader(self, settings: ReadingOptions, schema: Schema, background: Any) -> Callable[[Any], list[Item]]:
        from rle_cli.modalities.table.reading import read_background, read_table, row_items

        references = read_background(background, settings, schema)

        def read(source: Any) -> list[Item]:
            name = path_name(source) if isinstance(source, Path) else "table"
            return row_items(name, read_table(source, settings, schema), references, schema, settings)

        return read

    @override
    def has_rows(self, settings: ReadingOptions) -> bool:
        return True

    @override
    def claims_object(self, given: object, settings: ReadingOptions) -> bool:
        return is_frame(given) and not settings.column

    @override
    def object_items(self, given: Any, settings: ReadingOptions, schema: Schema, background: Any) -> list[Item]:
        return self.reader(settings, schema, background)(as_rows(given))

    @override
    def cut_field(self, content: "Row", model: Viewer, settings: CuttingOptions, many_parts: bool) -> Parts:
        from rle_cli.modalities.table.rows import Columns

        return Columns(content, settings.group, settings.fixed, settings.vary)

    @override
    def feed(self, settings: ModelOptions, schema: Schema) -> Feed:
        from rle_cli.modalities.table.feed import RowFeed

        return RowFeed(schema)


TABLE = MODALITIES.add(Tables.name, Tables())
