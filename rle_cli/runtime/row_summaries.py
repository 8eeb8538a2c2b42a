"""For each table of a run: one CSV of all its rows' attributions, and one picture of them."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path, PurePath

import numpy as np

from rle_cli.core import Array, sha256
from rle_cli.presentation.wording.prediction import unit_text
from rle_cli.results.explanation import Explanation
from rle_cli.results.files import csv_bytes
from rle_cli.results.store import folder_name, write_files
from rle_cli.settings import PictureFormat, RunOptions


@dataclass(frozen=True)
class _Row:
    """What the summary needs of an explanation, whose matrices are too large to keep for every row."""

    number: int
    target: str
    prediction: float
    baseline: float | None
    unit: str
    attributions: Array  # (columns,)
    values: list[str]
    fingerprint: str


class RowSummaries:
    """Is given each explanation of a run, and at the end sums up those that are rows of a table."""

    def __init__(self) -> None:
        self._tables: dict[tuple[str, tuple[str, ...]], list[_Row]] = defaultdict(list)

    def add(self, explanation: Explanation) -> None:
        """Take note of an explanation, if it is of a table's row."""
        if explanation.row is None:
            return
        table, _, number = explanation.input.name.rpartition("#")
        row = _Row(
            number=int(number),
            target=explanation.target.label,
            prediction=explanation.prediction.value,
            baseline=explanation.effects.baseline,
            unit=unit_text(explanation),
            attributions=np.array(explanation.effects.attributions),
            values=explanation.row.values,
            fingerprint=explanation.provenance.fingerprint,
        )
        self._tables[table, tuple(explanation.parts)].append(row)

    def write(self, settings: RunOptions) -> list[Path]:
        """Write the files of each table that had several rows, and return their paths."""
        written = []
        for (table, features), rows in self._tables.items():
            if len(rows) < 2:
                continue
            rows.sort(key=lambda row: (row.number, row.target))
            # Named by its results, so that other rows or another model never replace it.
            digest = sha256("".join(row.fingerprint for row in rows).encode())
            stem = folder_name(table, True, "summary", settings.shard, digest)
            files = {f"{stem}.csv": _table(features, rows)}
            if settings.pictures:
                files[f"{stem}.{settings.picture_format}"] = _picture(table, features, rows, settings.picture_format)
            write_files(settings.out, files)
            written += [settings.out / name for name in files]
        return written


def _table(features: tuple[str, ...], rows: list[_Row]) -> bytes:
    header = ["row", "target", "prediction", "baseline", *features]
    lines = [[row.number, row.target, row.prediction, row.baseline, *row.attributions.tolist()] for row in rows]
    return csv_bytes([header, *lines])


def _picture(table: str, features: tuple[str, ...], rows: list[_Row], suffix: PictureFormat) -> bytes:
    from rle_cli.presentation.figures.style import rendered
    from rle_cli.presentation.figures.table.swarm import swarm_figure

    units = [row.unit for row in rows]
    attributions = np.array([row.attributions for row in rows])  # (rows, columns)
    values = [row.values for row in rows]
    return rendered(suffix, swarm_figure, PurePath(table).name, features, units, attributions, values)
