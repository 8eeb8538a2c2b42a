"""Table files: their rows as inputs, or one column's cells as texts."""

import functools
import json
from pathlib import Path
from typing import Any

import pandas as pd

from rle_cli import limits
from rle_cli.errors import InputError, UsageError, cause
from rle_cli.inputs.delimited import read_cells
from rle_cli.inputs.items import Input, Item, sha256
from rle_cli.inputs.numbers import typed_table
from rle_cli.inputs.rows import Row, select_columns
from rle_cli.inputs.suspect_cells import background_notes, spelling_check
from rle_cli.textfiles import read_text

_OWN_BACKGROUND = "No --background was given, so the input's own rows serve as the background."


def read_table(path: Path, decimal: str | None = None) -> pd.DataFrame:
    table = (
        _read_parquet(path) if path.suffix.lower() == ".parquet" else typed_table(read_cells(read_text(path)), decimal)
    )
    if table.empty:
        raise InputError("has no rows below its header")
    return table


def read_background(path: Path, decimal: str | None) -> pd.DataFrame:
    try:
        return read_table(path, decimal)
    except InputError as error:
        raise UsageError(f"--background {path} {error}") from error


def read_column(path: Path, column: str) -> list[str]:
    """One column's cells exactly as they are written."""
    if path.suffix.lower() == ".parquet":
        table = _read_parquet(path)
    elif path.suffix.lower() in (".jsonl", ".ndjson"):
        table = pd.DataFrame(_json_rows(read_text(path)), dtype=object)
    else:
        cells = read_cells(read_text(path))
        table = pd.DataFrame(cells.rows, columns=cells.header)
    if table.empty:
        raise InputError("has no rows")
    chosen = select_columns(table, [column], str(path))[column].astype(object)
    return [str(cell).strip() for cell in chosen.where(chosen.notna(), "")]


def row_items(
    name: str, table: pd.DataFrame, background: pd.DataFrame | None, preprocessing: dict[str, Any]
) -> list[Item]:
    """One item for each row, in the columns that the model takes."""
    features, feature_count = preprocessing.get("features"), preprocessing.get("feature_count")
    table = select_columns(table, features, name) if features else table
    if feature_count not in (None, table.shape[1]):
        raise UsageError(
            f"{name} has {table.shape[1]} columns, but the model takes {feature_count} and knows no names; "
            "keep only its features, in order, or fit it on a DataFrame"
        )
    if table.shape[1] > limits.COLUMNS:
        raise InputError(f"has {table.shape[1]:,} columns, and the limit is {limits.COLUMNS:,}")
    notes = [_OWN_BACKGROUND] if background is None else []
    if background is None and len(table) == 1:
        raise UsageError(f"{name} has one row, which cannot be its own background; give --background FILE")
    references = table if background is None else select_columns(background, list(table.columns), "--background")
    notes += background_notes(references)
    if len(references) > limits.BACKGROUND_ROWS:
        notes.append(
            f"A fixed sample of {limits.BACKGROUND_ROWS:,} of the {len(references):,} background rows was used."
        )
        references = references.sample(limits.BACKGROUND_ROWS, random_state=0)
    background_checksum, misspellings = _checksum(references), spelling_check(references)

    def read(position: int) -> Input:
        cells = table.iloc[[position]]
        row, warnings = Row(cells, references), (*notes, *misspellings(cells.iloc[0]))
        return Input(f"{name}#{position + 1}", "tabular", _checksum(cells), row, True, background_checksum, warnings)

    return [Item(f"{name}#{position + 1}", functools.partial(read, position)) for position in range(len(table))]


def _checksum(table: pd.DataFrame) -> str:
    return sha256(table.to_csv(index=False, lineterminator="\n").encode(errors="replace"))


def _read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow
    from pyarrow import parquet

    try:
        with path.open("rb") as stream:
            file = parquet.ParquetFile(stream)
            if file.metadata.num_rows * file.metadata.num_columns > limits.TABLE_CELLS:
                raise InputError(f"has over {limits.TABLE_CELLS:,} cells, the limit for a table")
            return file.read().to_pandas().rename(columns=str)
    except (OSError, pyarrow.ArrowException) as error:
        raise InputError(f"cannot be read as Parquet: {cause(error)}") from error


def _json_rows(text: str) -> list[dict[str, object]]:
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                rows.append(json.loads(line))
            except (ValueError, RecursionError) as error:
                raise InputError(f"is not JSON on line {number}") from error
            if not isinstance(rows[-1], dict):
                raise InputError(f"holds no JSON object on line {number}")
    return rows
