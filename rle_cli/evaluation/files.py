"""The tables and pictures that sum up an evaluation."""

from pathlib import Path
from typing import Any

from rle_cli.evaluation.running import Evaluated
from rle_cli.evaluation.scores import Scores
from rle_cli.evaluation.summary import mean_curves, readable_table, summarise
from rle_cli.folders import evaluation_folder
from rle_cli.plaintext import markdown_table
from rle_cli.results.files import csv_bytes, read_result
from rle_cli.results.ownership import refuse_clashes
from rle_cli.results.store import Store
from rle_cli.settings import PictureFormat, RunOptions

_INPUTS_ON_A_SHEET = 10


def write_evaluation(inputs: list[list[Evaluated]], settings: RunOptions) -> Path:
    """Replace the evaluation's folder, and return it. Each input has one entry for each method."""
    refuse_clashes(settings.out, "evaluate", settings.shard)
    scores = [[entry.scores for entry in entries] for entries in inputs]
    summary = summarise(scores)
    files = {
        "summary.csv": _table(summary),
        "summary.md": markdown_table(*readable_table(summary)).encode(),
        "scores.csv": _table([one.row() for by_method in scores for one in by_method]),
    }
    if settings.pictures:
        files |= _pictures(inputs, scores, settings.picture_format)
    with Store(settings.out) as store:
        return store.save(evaluation_folder(settings.shard), files)


def _table(rows: list[dict[str, Any]]) -> bytes:
    return csv_bytes([rows[0].keys(), *(row.values() for row in rows)])


def _pictures(inputs: list[list[Evaluated]], scores: list[list[Scores]], suffix: PictureFormat) -> dict[str, bytes]:
    from rle_cli.presentation.figures.evaluation import curves_figure, sheet_figure
    from rle_cli.presentation.figures.style import rendered

    removal = mean_curves(scores, "removal_curve")
    insertion = mean_curves(scores, "insertion_curve")
    pictures = {f"curves.{suffix}": rendered(suffix, curves_figure, removal, insertion, len(scores))}
    for page, start in enumerate(range(0, len(inputs), _INPUTS_ON_A_SHEET), 1):
        shown = inputs[start : start + _INPUTS_ON_A_SHEET]
        cells = [[(read_result(entry.folder), entry.scores.irof) for entry in entries] for entries in shown]
        name = "sheet" if page == 1 else f"sheet-{page}"
        pictures[f"{name}.{suffix}"] = rendered(suffix, sheet_figure, cells)
    return pictures
