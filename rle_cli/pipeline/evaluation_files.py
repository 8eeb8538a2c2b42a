"""The tables and pictures that sum up an evaluation."""

from pathlib import Path

from rle_cli.evaluation.comparison import mean_curves, readable_table, summarise
from rle_cli.pipeline.evaluating import Evaluated
from rle_cli.plaintext import markdown_table
from rle_cli.results.files import csv_bytes, read_result
from rle_cli.results.store import write_file
from rle_cli.settings import Settings

_INPUTS_ON_A_SHEET = 10


def write_evaluation(inputs: list[list[Evaluated]], settings: Settings) -> Path:
    folder = settings.out / "-".join(["evaluation", *(settings.shard.split("/") if settings.shard else ())])
    scores = [[entry.scores for entry in entries] for entries in inputs]
    summary = summarise(scores)
    for name, rows in (("summary.csv", summary), ("scores.csv", [one.row() for row in scores for one in row])):
        write_file(folder / name, csv_bytes([rows[0], *(row.values() for row in rows)]))
    write_file(folder / "summary.md", markdown_table(*readable_table(summary)).encode())
    for outdated in folder.glob("*.png"):
        outdated.unlink()
    if settings.pictures:
        from rle_cli.render.evaluation_curves import draw_curves
        from rle_cli.render.method_sheet import draw_sheet

        write_file(
            folder / "curves.png",
            draw_curves(mean_curves(scores, "removal_curve"), mean_curves(scores, "insertion_curve"), len(scores)),
        )
        for page, start in enumerate(range(0, len(inputs), _INPUTS_ON_A_SHEET), 1):
            shown = inputs[start : start + _INPUTS_ON_A_SHEET]
            cells = [[(read_result(entry.folder), entry.scores.irof) for entry in entries] for entries in shown]
            write_file(folder / ("sheet.png" if page == 1 else f"sheet-{page}.png"), draw_sheet(cells))
    return folder
