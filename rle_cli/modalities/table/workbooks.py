"""The cells of an Excel workbook's sheet."""

import io
import re
import warnings
import zipfile
from datetime import datetime
from typing import Any

import pandas as pd

from rle_cli import limits
from rle_cli.errors import InputError, cause, did_you_mean
from rle_cli.modalities.table.cells import Cells, Wanted
from rle_cli.modalities.table.header import Line, tabulate, width
from rle_cli.modalities.table.unusable import UncomputedFormula
from rle_cli.textfiles import size_problem


def read_workbook(data: bytes, sheet_name: str | None, wanted: Wanted) -> Cells:
    """The named sheet, or the only one with cells. Numbers are spelled as in a comma-separated file."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no cells
            lines = _read_lines(data, sheet_name, wanted)
    except InputError:
        raise
    except Exception as error:  # the archive, its XML and the library each raise their own
        raise InputError(f"cannot be read as an Excel workbook: {cause(error)}") from error
    frame, notices = tabulate(lines, wanted)
    for name, column in frame.items():
        values = column[column != ""]
        if len(values) and all(isinstance(value, datetime) for value in values):
            frame[name] = pd.to_datetime(values)
        else:
            frame[name] = column.map(_as_written).astype(object)
    return Cells(frame, ",", notices)


def _as_written(cell: Any) -> str | UncomputedFormula:
    return cell if isinstance(cell, UncomputedFormula) else str(cell)


def _read_lines(data: bytes, sheet_name: str | None, wanted: Wanted) -> list[Line]:
    archive = zipfile.ZipFile(io.BytesIO(data))
    problem = size_problem(sum(entry.file_size for entry in archive.infolist()), limits.WORKBOOK_BYTES)
    if problem:
        raise InputError(f"{problem} when unpacked; save it as CSV or Parquet")

    sheet = _choose_sheet(_open_sheets(data, with_results=True), sheet_name)
    formulas = _Formulas(data, sheet.title)
    zeros_are_placeholders = _asks_to_be_computed(archive)
    lines: list[Line] = []
    widest = 0
    for number, cells in enumerate(sheet.rows, 1):
        row = [_value(cell, formulas, zeros_are_placeholders) for cell in cells]
        n_cells = width(row)
        if n_cells:
            widest = max(widest, n_cells)
            lines.append((number, row[:n_cells]))
            wanted.check_size(len(lines) - 1, widest * len(lines))
    return [(number, row + [""] * (widest - len(row))) for number, row in lines]


class _Formulas:
    """Which cells of a sheet hold formulas. openpyxl gives either those or their results, so this takes a second
    reading, which is put off until a cell is in doubt."""

    def __init__(self, data: bytes, title: str) -> None:
        self._data = data
        self._title = title
        self._addresses: set[str] | None = None

    def __contains__(self, address: str) -> bool:
        if self._addresses is None:
            sheet = _open_sheets(self._data, with_results=False)[self._title]
            self._addresses = {cell.coordinate for row in sheet.rows for cell in row if cell.data_type == "f"}
        return address in self._addresses


def _value(cell: Any, formulas: _Formulas, zeros_are_placeholders: bool) -> Any:
    address = getattr(cell, "coordinate", None)  # a cell that is not in the file has none
    lacks_result = cell.value is None and cell.data_type != "str"  # "str" marks a formula that gave an empty text
    may_be_placeholder = zeros_are_placeholders and cell.value == 0
    if address and (lacks_result or may_be_placeholder) and address in formulas:
        return UncomputedFormula(address)
    return "" if cell.value is None else cell.value


def _asks_to_be_computed(archive: zipfile.ZipFile) -> bool:
    """XlsxWriter stores 0 for every formula and sets this flag. openpyxl reports it as set where it is absent."""
    if "xl/workbook.xml" not in archive.namelist():
        return False
    return bool(re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml")))


def _open_sheets(data: bytes, with_results: bool) -> dict[str, Any]:
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=with_results)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # many programs state them wrongly
    return {sheet.title: sheet for sheet in book.worksheets}


def _choose_sheet(sheets: dict[str, Any], name: str | None) -> Any:
    if name is not None:
        for title, sheet in sheets.items():
            if title.casefold() == name.casefold():
                return sheet
        raise InputError(f"has no sheet {name!r}; it has {', '.join(sheets)}.{did_you_mean(name, sheets)}")
    used = [title for title, sheet in sheets.items() if sheet.sheet_state == "visible" and _has_cells(sheet)]
    if len(used) > 1:
        raise InputError(f"has several sheets ({', '.join(used)}); choose one with --sheet")
    return sheets[used[0]] if used else next(iter(sheets.values()))


def _has_cells(sheet: Any) -> bool:
    return any(cell is not None for row in sheet.values for cell in row)
