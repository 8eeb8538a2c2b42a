"""Opening a table in any of its formats."""

import io
import json
import warnings
import zipfile
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from rle_cli import limits
from rle_cli.errors import InputError, cause, did_you_mean
from rle_cli.modalities.table.cells import Cells, Line, Wanted, check_cell_count, tabulate, width
from rle_cli.modalities.table.delimited import read_delimited
from rle_cli.settings import Settings
from rle_cli.textfiles import decode, read_bytes, size_problem


def read_cells(path: Path, settings: Settings, wanted: Wanted) -> Cells:
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        cells = Cells(_read_parquet(path))
    elif suffix in (".xlsx", ".xlsm"):
        cells = _read_workbook(read_bytes(path, limits.TEXT_FILE_BYTES), settings.sheet, wanted)
    else:
        text, notices = decode(read_bytes(path, limits.TEXT_FILE_BYTES), settings.encoding)
        is_json = suffix in (".json", ".jsonl", ".ndjson")
        cells = Cells(_read_json(text)) if is_json else read_delimited(text, wanted)
        cells = Cells(cells.frame, cells.delimiter, notices + cells.notices)
    if cells.frame.empty:
        raise InputError("has no rows below its header")
    return cells


def _read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow
    from pyarrow import parquet

    try:
        with path.open("rb") as stream:
            file = parquet.ParquetFile(stream)
            check_cell_count(file.metadata.num_rows * file.metadata.num_columns)
            return file.read().to_pandas().rename(columns=str).reset_index(drop=True)
    except (OSError, pyarrow.ArrowException) as error:
        raise InputError(f"cannot be read as Parquet: {cause(error)}") from error


def _read_json(text: str) -> pd.DataFrame:
    """An array of objects, or one object a line."""
    is_array = text.lstrip().startswith("[")
    rows: list[Any] = []
    for number, piece in enumerate([text] if is_array else text.split("\n"), 1):
        try:
            rows += (json.loads(piece) if is_array else [json.loads(piece)]) if piece.strip() else []
        except (ValueError, RecursionError) as error:
            line = number + getattr(error, "lineno", 1) - 1
            raise InputError(f"is not JSON on line {line}; it should be an array of objects, or one a line") from error
    if stray := next((number for number, row in enumerate(rows, 1) if not isinstance(row, dict)), None):
        raise InputError(f"holds no JSON object as its row {stray}")
    if len(rows) == 1 and all(isinstance(value, dict | list) for value in rows[0].values()):
        raise InputError("holds one nested object, not rows; with pandas, save it by to_json(orient='records')")
    check_cell_count(len(rows) * len({key for row in rows for key in row}))
    return pd.DataFrame(rows)


def _read_workbook(data: bytes, wanted_sheet: str | None, wanted: Wanted) -> Cells:
    import openpyxl

    try:
        unpacked = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if problem := size_problem(unpacked, limits.WORKBOOK_BYTES):
            raise InputError(f"{problem} when unpacked; save it as CSV or Parquet")
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no cells
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            lines = _sheet_lines(_choose_sheet(book, wanted_sheet))
    except InputError:
        raise
    except Exception as error:  # the archive, its XML and the library each raise their own
        raise InputError(f"cannot be read as an Excel workbook: {cause(error)}") from error
    frame, notices = tabulate(lines, wanted)
    for name, column in frame.items():
        values = column[column != ""]
        is_dates = len(values) and all(isinstance(value, datetime) for value in values)
        frame[name] = pd.to_datetime(values) if is_dates else column.map(str).astype(object)
    return Cells(frame, ",", notices)  # its numbers are spelled as in a comma-separated file


def _choose_sheet(book: Any, wanted: str | None) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    for sheet in sheets.values():
        sheet.reset_dimensions()  # many programs state them wrongly
    if wanted is not None:
        found = [sheet for title, sheet in sheets.items() if title.casefold() == wanted.casefold()]
        if not found:
            raise InputError(f"has no sheet {wanted!r}; it has {', '.join(sheets)}.{did_you_mean(wanted, sheets)}")
        return found[0]
    used = [
        title
        for title, sheet in sheets.items()
        if sheet.sheet_state == "visible" and any(cell is not None for row in sheet.values for cell in row)
    ]
    if len(used) > 1:
        raise InputError(f"has several sheets ({', '.join(used)}); choose one with --sheet")
    return sheets[used[0]] if used else book.worksheets[0]


def _sheet_lines(sheet: Any) -> list[Line]:
    lines: list[Line] = []
    widest = 0
    for number, values in enumerate(sheet.values, 1):
        row = ["" if value is None else value for value in values]
        if cells := width(row):
            widest = max(widest, cells)
            lines.append((number, row[:cells]))
            check_cell_count(widest * len(lines))
    return [(number, row + [""] * (widest - len(row))) for number, row in lines]
