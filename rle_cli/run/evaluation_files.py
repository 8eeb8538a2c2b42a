"""The tables and pictures that sum up an evaluation."""

from pathlib import Path

from rle_cli.evaluation.summary import mean_curves, readable_table, summarise
from rle_cli.plaintext import markdown_table
from rle_cli.results.files import csv_bytes, read_result
from rle_cli.results.store import write_file
from rle_cli.run.evaluating import Evaluated
from rle_cli.settings import Settings

_INPUTS_ON_A_SHEET = 10


def write_evaluation(inputs: list[list[Evaluated]], settings: Settings) -> Path:
    folder = settings.out / "-".join(["evaluation", *(settings.shard.split("/") if settings.shard else ())])
    scores = [[entry.scores for entry in entries] for entries in inputs]
    summary = summarise(scores)
    for name, rows in (("summary.csv", summary), ("scores.csv", [one.row() for row in scores for one in row])):
        write_file(folder / name, csv_bytes([rows[0], *(row.values() for row in rows)]))
    write_file(folder / "summary.md", markdown_table(*readable_table(summary)).encode())
    suffix = settings.picture_format
    for outdated in folder.glob(f"*.{suffix}"):
        outdated.unlink()
    if settings.pictures:
        from rle_cli.render.evaluation import curves_figure, sheet_figure
        from rle_cli.render.style import rendered

        curves = mean_curves(scores, "removal_curve"), mean_curves(scores, "insertion_curve")
        write_file(folder / f"curves.{suffix}", rendered(suffix, curves_figure, *curves, len(scores)))
        for page, start in enumerate(range(0, len(inputs), _INPUTS_ON_A_SHEET), 1):
            shown = inputs[start : start + _INPUTS_ON_A_SHEET]
            cells = [[(read_result(entry.folder), entry.scores.irof) for entry in entries] for entries in shown]
            write_file(folder / f"sheet{f'-{page}' * (page > 1)}.{suffix}", rendered(suffix, sheet_figure, cells))
    return folder
