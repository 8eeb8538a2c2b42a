"""A table's rows as inputs, or one column's cells as texts."""

import functools
from dataclasses import replace
from pathlib import Path

import pandas as pd

from rle_cli import limits
from rle_cli.core import Example, Item, Schema, sha256
from rle_cli.errors import InputError, MisfitError, UsageError, did_you_mean
from rle_cli.modalities.table.cells import Cells, Wanted, column_key, match_columns
from rle_cli.modalities.table.column_types import Typed, columns_like, known_columns, typed_table
from rle_cli.modalities.table.files import read_cells
from rle_cli.modalities.table.rows import Row
from rle_cli.modalities.table.suspect_cells import spelling_check, stray_words, total_row, unseen_values
from rle_cli.modalities.table.tags import Tags, row_tags
from rle_cli.notices import Notice
from rle_cli.settings import Settings

_OWN_BACKGROUND = Notice("background", "No --background was given, so the input's own rows serve as the background.")


def read_table(source: Path | pd.DataFrame, settings: Settings, schema: Schema) -> Cells:
    if isinstance(source, pd.DataFrame):
        return Cells(source.rename(columns=str).reset_index(drop=True))
    return read_cells(source, settings, Wanted(schema.names or (), schema.names is None and schema.count is not None))


def read_background(given: pd.DataFrame | None, settings: Settings, schema: Schema) -> Cells | None:
    """`given` is a Python caller's own table, which stands for --background."""
    source = settings.background if given is None else given
    try:
        return None if source is None else read_table(source, settings, schema)
    except InputError as error:
        raise UsageError(f"--background {settings.background} {error}") from error


def read_columns(
    source: Path | pd.DataFrame, names: list[str], settings: Settings
) -> tuple[pd.DataFrame, list[Tags], tuple[Notice, ...]]:
    """Some columns' cells exactly as they are written, each row's tags, and the warnings about their file. The
    columns have the names that were asked for, and the file's order."""
    cells = read_table(source, settings, Schema(names=tuple(names)))
    asked = dict(zip(match_columns(cells.frame, names, "the table"), names, strict=True))
    if len(asked) < len(names):
        raise MisfitError(f"has one column for two of {', '.join(map(repr, names))}")
    chosen = cells.frame[[name for name in cells.frame if name in asked]].astype(object).rename(columns=asked)
    texts = chosen.where(chosen.notna(), "").map(lambda cell: str(cell).strip())
    return texts, row_tags(cells.frame, names, settings), cells.notices


def row_items(name: str, table: Cells, background: Cells | None, schema: Schema, settings: Settings) -> list[Item]:
    """One item for each row, in the columns and the types that the model takes."""
    notices, tags = total_row((background or table).frame), row_tags(table.frame, schema.names or (), settings)
    _check_excluded(settings.exclude, [cells.frame for cells in (table, background) if cells], schema)
    table = _features(table, schema, settings, "the table")
    if table.frame.shape[1] > limits.COLUMNS:
        raise InputError(f"has {table.frame.shape[1]:,} columns, and the limit is {limits.COLUMNS:,}")
    if background is None:
        if len(table.frame) == 1:
            raise MisfitError("has one row, which cannot be its own background; give --background FILE")
        rows = typed = typed_table(table, known_columns(schema, [table.frame]), settings.decimal)
        notices.insert(0, _OWN_BACKGROUND)
    else:
        rows, typed = _typed_alike(table, _same_columns(background, table, schema, settings), schema, settings)
        own = (notice for notice in typed.notices if notice not in rows.notices)
        notices += [Notice(notice.code, f"In the background: {notice.message}") for notice in own]
        notices += unseen_values(typed, typed.frame.index, "The background")
    references = _references(typed, notices)
    background_checksum = sha256((_checksum(references) + str(references.dtypes.tolist())).encode())
    # Where the model knows a column, what it has never seen has been named already.
    unknown = references.drop(columns=list(typed.columns))
    notices += stray_words(unknown)
    misspellings = spelling_check(unknown)

    def read(position: int) -> Example[Row]:
        cells = rows.frame.iloc[[position]]
        for column, strays in rows.not_numbers.items():
            if cells.index[0] in strays.index:
                raise InputError(f"{column!r} is {strays[cells.index[0]]!r}, but that column holds numbers")
        warnings = (*rows.notices, *notices, *unseen_values(rows, cells.index, "This row"))
        warnings += tuple(misspellings(cells.iloc[0]))
        row = Row(cells, references)
        return Example(f"{name}#{position + 1}", "tabular", _checksum(cells), row, True, background_checksum, warnings)

    return [Item(f"{name}#{k + 1}", functools.partial(read, k)).tagged(**own) for k, own in enumerate(tags)]


def _check_excluded(excluded: tuple[str, ...], tables: list[pd.DataFrame], schema: Schema) -> None:
    present = [name for table in tables for name in table.columns]
    for name in excluded:
        if column_key(name) in map(column_key, schema.names or ()):
            raise UsageError(f"--exclude {name!r} is a feature of the model, which cannot do without it")
        if column_key(name) not in map(column_key, present):
            raise MisfitError(f"has no column {name!r} to exclude.{did_you_mean(name, present)}")


def _features(cells: Cells, schema: Schema, settings: Settings, source: str) -> Cells:
    excluded = set(map(column_key, (*settings.exclude, *settings.tag_columns.values())))
    frame = cells.frame[[name for name in cells.frame if column_key(name) not in excluded]]
    if schema.names:
        frame = frame[match_columns(frame, schema.names, source)].set_axis(list(schema.names), axis=1)
    if schema.count not in (None, frame.shape[1]):
        raise MisfitError(
            f"{source} has {frame.shape[1]} columns, but the model takes {schema.count} and knows no names; "
            "--exclude the others, or fit it on a DataFrame"
        )
    if frame.columns.empty:
        raise MisfitError("has no column left after --exclude")
    return replace(cells, frame=frame)


def _same_columns(background: Cells, table: Cells, schema: Schema, settings: Settings) -> Cells:
    names = list(table.frame.columns)
    if schema.names is None and schema.count and any(cells.frame.columns[0] == "0" for cells in (table, background)):
        # One of the two has no names of its own to be matched by.
        frame = _features(background, schema, settings, "--background").frame
    else:
        try:
            frame = background.frame[match_columns(background.frame, names, "--background")]
        except MisfitError as error:
            raise MisfitError(f"{error}{' If it is no feature, --exclude it.' * (not schema.names)}") from error
    return replace(background, frame=frame.set_axis(names, axis=1))


def _typed_alike(table: Cells, background: Cells, schema: Schema, settings: Settings) -> tuple[Typed, Typed]:
    """The model decides a column's type; where it does not know, the background does."""
    known = known_columns(schema, [table.frame, background.frame])
    try:
        references = typed_table(background, known, settings.decimal)
    except InputError as error:
        raise UsageError(f"--background {settings.background or ''} {error}") from error
    return typed_table(table, columns_like(references.frame, known), settings.decimal), references


def _references(background: Typed, notices: list[Notice]) -> pd.DataFrame:
    """The background's usable rows. Adds to `notices` what became of the others."""
    frame = background.frame
    for name, strays in background.not_numbers.items():
        frame = frame.drop(strays.index, errors="ignore")
        message = f"Background rows with no number in column {name!r}, such as {strays.iloc[0]!r}, were left out."
        notices.append(Notice("suspect-cell", message))
        if frame.empty:
            raise MisfitError(f"the model takes numbers in column {name!r}, which holds {strays.iloc[0]!r}")
    if len(frame) > limits.BACKGROUND_ROWS:
        message = f"A fixed sample of {limits.BACKGROUND_ROWS:,} of the {len(frame):,} background rows was used."
        notices.append(Notice("background", message))
        frame = frame.sample(limits.BACKGROUND_ROWS, random_state=0)
    return frame


def _checksum(table: pd.DataFrame) -> str:
    return sha256(table.to_csv(index=False, lineterminator="\n").encode(errors="replace"))
