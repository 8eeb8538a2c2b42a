"""Records as one table, with a row for each input and part."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from rle_cli.results.files import csv_bytes
from rle_cli.results.record import Record

_TYPES = {
    "input": "string", "id": "string", "label": "string", "model": "string", "method": "string",
    "top_class": "string", "target": "string", "prediction": "float64", "scale": "string", "baseline": "float64",
    "position": "int64", "part": "string", "field": "string", "value": "string", "attribution": "float64",
    "stderr": "float64", "folder": "string",
}  # fmt: skip


def tidy_frame(records: Iterable[tuple[Record, Path | None]]) -> pd.DataFrame:
    """From records, each with its folder if it is stored."""
    columns: dict[str, list[Any]] = {name: [] for name in _TYPES}
    for record, folder in records:
        whole = {
            key: getattr(record, key) for key in ("input", "id", "label", "method", "prediction", "scale", "baseline")
        }
        whole |= {"model": record.model.name, "top_class": record.top_class.label, "target": record.target.label}
        whole |= {"folder": folder and folder.name}
        by_part: dict[str, Any] = {"position": range(len(record.parts)), "part": record.parts, "field": record.fields}
        by_part |= {"value": record.values, "attribution": record.attributions, "stderr": record.stderr}
        for name, cells in columns.items():
            cells += by_part.get(name) or [whole.get(name)] * len(record.parts)
    return pd.DataFrame({name: pd.Series(columns[name], dtype=kind) for name, kind in _TYPES.items()})


def _csv(frame: pd.DataFrame) -> bytes:
    return csv_bytes([frame.columns, *frame.astype(object).where(frame.notna(), None).itertuples(index=False)])


WRITERS: dict[str, Callable[[pd.DataFrame], bytes]] = {".csv": _csv, ".parquet": pd.DataFrame.to_parquet}
