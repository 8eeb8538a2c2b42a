"""Records as one table, with a row for each input and part."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from rle_cli.results.files import csv_bytes
from rle_cli.results.identity import column_names
from rle_cli.results.record import Record

# `signatures.is_export` knows an earlier export by these names, so a new one is added there too.
_COLUMN_TYPES = {
    "input": "string",
    "id": "string",
    "label": "string",
    "model": "string",
    "method": "string",
    "top_class": "string",
    "target": "string",
    "prediction": "float64",
    "scale": "string",
    "baseline": "float64",
    "position": "int64",
    "part": "string",
    "field": "string",
    "value": "string",
    "attribution": "float64",
    "stderr": "float64",
    "folder": "string",
    "column": "string",
}


def tidy_frame(records: Iterable[tuple[Record, Path | None]]) -> pd.DataFrame:
    """From records, each with its folder if it is stored."""
    columns: dict[str, list[Any]] = {name: [] for name in _COLUMN_TYPES}
    for record, folder in records:
        count = len(record.parts)
        for name, value in _cells_of_result(record, folder).items():
            columns[name] += [value] * count
        for name, values in _cells_of_parts(record).items():
            columns[name] += values or [None] * count
    return pd.DataFrame({name: pd.Series(columns[name], dtype=kind) for name, kind in _COLUMN_TYPES.items()})


def _cells_of_result(record: Record, folder: Path | None) -> dict[str, Any]:
    return {
        "input": record.input,
        "id": record.id,
        "label": record.label,
        "model": record.model.name,
        "method": record.method,
        "top_class": record.top_class.label,
        "target": record.target.label,
        "prediction": record.prediction,
        "scale": record.scale,
        "baseline": record.baseline,
        "folder": folder.name if folder else None,
        "column": ",".join(column_names(record.input, record.settings)) or None,
    }


def _cells_of_parts(record: Record) -> dict[str, list[Any] | None]:
    return {
        "position": list(range(len(record.parts))),
        "part": record.parts,
        "field": record.fields,
        "value": record.values,
        "attribution": record.attributions,
        "stderr": record.stderr,
    }


def _csv(frame: pd.DataFrame) -> bytes:
    cells = frame.astype(object).where(frame.notna(), None)
    return csv_bytes([frame.columns, *cells.itertuples(index=False)])


WRITERS: dict[str, Callable[[pd.DataFrame], bytes]] = {".csv": _csv, ".parquet": pd.DataFrame.to_parquet}
