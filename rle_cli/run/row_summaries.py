"""For each table of a run: one CSV of all its rows' attributions, and one picture of them."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path, PurePath

import numpy as np

from rle_cli.core import Array, sha256
from rle_cli.results.files import csv_bytes
from rle_cli.results.record import Record
from rle_cli.results.store import folder_name, write_file
from rle_cli.results.wording import unit_text
from rle_cli.settings import Settings


@dataclass(frozen=True)
class _Row:
    lead: tuple[int, str, float, float | None]  # the row's number, target, prediction and baseline
    unit: str
    attributions: Array
    values: list[str]
    fingerprint: str


class RowSummaries:
    def __init__(self) -> None:
        self._tables: dict[tuple[str, tuple[str, ...]], list[_Row]] = defaultdict(list)

    def add(self, record: Record) -> None:
        if record.values is not None:
            table, _, number = record.input.rpartition("#")
            lead = (int(number), record.target.label, record.prediction, record.baseline)
            self._tables[table, tuple(record.parts)].append(
                _Row(lead, unit_text(record), np.array(record.attributions), record.values, record.fingerprint)
            )

    def write(self, settings: Settings) -> list[Path]:
        written = []
        for (table, features), rows in self._tables.items():
            if len(rows) < 2:
                continue
            rows.sort(key=lambda row: row.lead[:2])
            # Named by its results, so that other rows or another model never replace it.
            members = sha256("".join(row.fingerprint for row in rows).encode())
            stem = folder_name(table, True, "summary", settings.shard, members)
            header = ["row", "target", "prediction", "baseline", *features]
            files = {".csv": csv_bytes([header, *([*row.lead, *row.attributions.tolist()] for row in rows)])}
            if settings.pictures:
                from rle_cli.render.style import rendered
                from rle_cli.render.table.swarm import swarm_figure

                units, effects, values = zip(*((row.unit, row.attributions, row.values) for row in rows), strict=True)
                drawn = (PurePath(table).name, features, units, np.array(effects), values)
                files[f".{settings.picture_format}"] = rendered(settings.picture_format, swarm_figure, *drawn)
            for suffix, data in files.items():
                written.append(settings.out / f"{stem}{suffix}")
                write_file(written[-1], data)
        return written
