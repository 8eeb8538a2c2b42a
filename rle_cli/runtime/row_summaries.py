"""For each table of a run: one CSV of all its rows' attributions, and pictures of them."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rle_cli.core import Array, sha256
from rle_cli.results.explanation import Explanation
from rle_cli.results.files import csv_bytes
from rle_cli.results.run_effects import RunEffects, TableEffects
from rle_cli.results.store import folder_name, write_files
from rle_cli.settings import PictureFormat, RunOptions

_MOST_TARGETS = 4  # of a table's, which are worded and drawn


@dataclass(frozen=True)
class _Row:
    """What the summary needs of an explanation, whose matrices are too large to keep for every row."""

    number: int
    target: str
    prediction: float
    baseline: float | None
    attributions: Array  # (columns,)
    fingerprint: str


class RowSummaries:
    """Is given each explanation of a run, and at the end sums up those that are rows of a table."""

    def __init__(self) -> None:
        self._tables: dict[tuple[str, tuple[str, ...]], list[_Row]] = defaultdict(list)
        self._effects: dict[tuple[str, tuple[str, ...]], RunEffects] = defaultdict(RunEffects)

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
            attributions=np.array(explanation.effects.attributions),
            fingerprint=explanation.provenance.fingerprint,
        )
        self._tables[table, tuple(explanation.parts)].append(row)
        self._effects[table, tuple(explanation.parts)].add(explanation)

    def tables(self) -> list[TableEffects]:
        """The effects of each table's commonest outputs."""
        return [table for effects in self._effects.values() for table in effects.tables()[:_MOST_TARGETS]]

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
                outputs = self._effects[table, features].tables(fewest_rows=1)
                files[f"{stem}.{settings.picture_format}"] = _picture(outputs, settings.picture_format)
            for effects in self._effects[table, features].tables()[:_MOST_TARGETS]:
                files |= _effects_files(table, digest, effects, settings)
            write_files(settings.out, files)
            written += [settings.out / name for name in files]
        return written


def _table(features: tuple[str, ...], rows: list[_Row]) -> bytes:
    header = ["row", "target", "prediction", "baseline", *features]
    lines = [[row.number, row.target, row.prediction, row.baseline, *row.attributions.tolist()] for row in rows]
    return csv_bytes([header, *lines])


def _effects_files(table: str, digest: str, effects: TableEffects, settings: RunOptions) -> dict[str, bytes]:
    """The matrix of pairs and the two figures of one output, named by its index."""
    index = effects.example.target.index
    effects_stem = folder_name(table, True, f"effects-{index}", settings.shard, digest)
    pairs_stem = folder_name(table, True, f"pairs-{index}", settings.shard, digest)
    files = {}
    if effects.pairs is not None:
        lines = [[name, *row] for name, row in zip(effects.columns, effects.pairs.tolist(), strict=True)]
        files[f"{pairs_stem}.csv"] = csv_bytes([["part", *effects.columns], *lines])
    if not settings.pictures:
        return files
    from rle_cli.presentation.figures.style import rendered
    from rle_cli.presentation.figures.table.run import dependence_figure, pairs_figure

    suffix = settings.picture_format
    files[f"{effects_stem}.{suffix}"] = rendered(suffix, dependence_figure, effects)
    if effects.pairs is not None:
        files[f"{pairs_stem}.{suffix}"] = rendered(suffix, pairs_figure, effects)
    return files


def _picture(outputs: list[TableEffects], suffix: PictureFormat) -> bytes:
    from rle_cli.presentation.figures.style import rendered
    from rle_cli.presentation.figures.table.swarm import swarm_figure

    return rendered(suffix, swarm_figure, outputs)
