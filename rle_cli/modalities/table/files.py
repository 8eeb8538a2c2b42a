"""Opening a table in any of its formats."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from rle_cli import limits
from rle_cli.errors import InputError, cause
from rle_cli.modalities.table.cells import Cells, Wanted, column_key, from_frame
from rle_cli.modalities.table.delimited import read_delimited
from rle_cli.modalities.table.workbooks import read_workbook
from rle_cli.settings import InputOptions
from rle_cli.textfiles import decode, read_bytes


def read_cells(path: Path, settings: InputOptions, wanted: Wanted) -> Cells:
    """A file's cells. Its suffix tells the format, and any unknown one means CSV."""
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        cells = _read_parquet(path, wanted)
    elif suffix in (".xlsx", ".xlsm"):
        cells = read_workbook(read_bytes(path, limits.TEXT_FILE_BYTES), settings.sheet, wanted)
    else:
        text, notices = decode(read_bytes(path, limits.TEXT_FILE_BYTES), settings.encoding)
        read = _read_json if suffix in (".json", ".jsonl", ".ndjson") else read_delimited
        cells = read(text, wanted)
        cells = replace(cells, notices=notices + cells.notices)
    if cells.frame.empty:
        raise InputError("has no rows below its header")
    return cells


def _read_parquet(path: Path, wanted: Wanted) -> Cells:
    import pyarrow
    from pyarrow import parquet

    try:
        with path.open("rb") as stream:
            file = parquet.ParquetFile(stream)
            n_rows = file.metadata.num_rows
            wanted.check_size(n_rows, n_rows * file.metadata.num_columns)
            frame = file.read().to_pandas(integer_object_nulls=True)
    except (OSError, pyarrow.ArrowException) as error:
        raise InputError(f"cannot be read as Parquet: {cause(error)}") from error
    return Cells(from_frame(frame, wanted), has_exact_values=True)


def _read_json(text: str, wanted: Wanted) -> Cells:
    """An array of objects, or one object a line."""
    rows = _parse_json(text, first_line=1) if text.lstrip().startswith("[") else _parse_json_lines(text, wanted)
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise InputError(f"holds no JSON object as its row {number}")
    if len(rows) == 1 and _is_whole_table(rows[0], wanted):
        raise InputError("holds one nested object, not rows; with pandas, save it by to_json(orient='records')")
    n_columns = len({key for row in rows for key in row})
    wanted.check_size(len(rows), len(rows) * n_columns)
    return Cells(pd.DataFrame(rows, dtype=object), has_exact_values=True)


def _parse_json_lines(text: str, wanted: Wanted) -> list[Any]:
    lines = text.split("\n")
    wanted.check_size(n_rows=sum(1 for line in lines if line.strip()), n_cells=0)
    return [_parse_json(line, number) for number, line in enumerate(lines, 1) if line.strip()]


def _parse_json(text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise InputError(f"is not JSON on line {line}; it should be an array of objects, or one a line") from error


def _is_whole_table(lone_row: dict[str, Any], wanted: Wanted) -> bool:
    """Whether a file's only object is a table in another layout, and not a row with a list in a wanted column."""
    keys = {column_key(name) for name in wanted.names}
    if any(isinstance(value, list) and column_key(name) in keys for name, value in lone_row.items()):
        return False
    return all(isinstance(value, dict | list) for value in lone_row.values())
