"""rle diff"""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from rle_cli.cli import console
from rle_cli.plaintext import markdown_table, printable

_ROWS_IN_MARKDOWN = 500  # a job summary holds 1 MB


def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD_DIR", help="The earlier run.", show_default=False)],
    new: Annotated[Path, typer.Argument(metavar="NEW_DIR", help="The later run.", show_default=False)],
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Append the changes here, for a job summary.")
    ] = None,
    prediction_tolerance: Annotated[
        float, typer.Option(min=0, metavar="P", help="How far a probability may move; for a raw output, a share of it.")
    ] = 0.001,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object for each change.")] = False,
) -> None:
    """Report what changed by more than sampling noise. Exits 1 on a change."""
    from rle_cli.analysis.diff import compare_runs
    from rle_cli.results.store import storing

    difference = compare_runs(old, new, prediction_tolerance)
    changes = difference.changes
    changed = len({change.input for change in changes})
    verdict = f"{changed:,} input{'s' * (changed != 1)} changed" if changes else "No change beyond sampling noise"
    counts = f"{difference.matched:,} results matched, {difference.comparisons:,} comparisons"
    closing = " ".join([f"{verdict} ({counts}).", *difference.notes])
    output = console.Output(sys.stdout, as_json)
    for change in changes:
        if as_json:
            output.json(asdict(change))
        else:
            output.console.print(f"{printable(change.input, 80)}  {change.kind}: {printable(change.detail)}")
    (console.note if as_json else output.console.print)(closing)
    if markdown:
        rows = [(change.input, change.kind, change.detail) for change in changes[:_ROWS_IN_MARKDOWN]]
        table = markdown_table(("Input", "What", "Change"), rows) if rows else ""
        more = f"\nThe first {len(rows)} of {len(changes):,} changes are listed.\n" if len(changes) > len(rows) else ""
        with storing(markdown), markdown.open("a", encoding="utf-8") as file:
            file.write(f"## rle diff\n\n{closing}\n\n{table}{more}")
    if changes:
        raise typer.Exit(1)
