"""rle diff"""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rle_cli.cli import console
from rle_cli.errors import UsageError
from rle_cli.plaintext import printable

if TYPE_CHECKING:
    from rle_cli.results.archive import Archive

# Files that Markdown at their end would damage. A job summary's file has no suffix, so no list of good ones will do.
_OTHER_FORMATS = {
    ".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".yaml", ".yml", ".toml", ".py", ".html",
    ".graphml", ".svg", ".pdf",
}  # fmt: skip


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
    from rle_cli.diff.runs import compare_archives
    from rle_cli.presentation.wording.changes import changes_markdown, tagged_name, verdict_text
    from rle_cli.results.archive import open_archive
    from rle_cli.results.store import storing

    runs = [open_archive(old), open_archive(new)]
    if markdown:
        _check_markdown_file(markdown, runs)
    difference = compare_archives(runs[0], runs[1], prediction_tolerance)
    names_columns = len({stored.column for run in runs for stored in run.results}) > 1
    rows = []
    for change in difference.changes:
        name = tagged_name(change.input, change.id, change.column if names_columns else None)
        rows.append((name, change.kind, change.detail))
    changed_inputs = {(change.input, change.id, change.column) for change in difference.changes}
    verdict = verdict_text(len(changed_inputs), difference.matched, difference.comparisons, difference.notes)

    output = console.Output(sys.stdout, as_json)
    if as_json:
        for change in difference.changes:
            output.json(asdict(change))
        console.note(verdict)
    else:
        for name, kind, detail in rows:
            output.console.print(f"{printable(name, 160)}  {kind}: {printable(detail)}")
        output.console.print(verdict)
    if markdown:
        with storing(markdown), markdown.open("a", encoding="utf-8") as file:
            file.write(changes_markdown(verdict, rows))
    if difference.changes:
        raise typer.Exit(1)


def _check_markdown_file(path: Path, runs: list["Archive"]) -> None:
    from rle_cli.results.signatures import head

    content = head(path)
    if not content:
        return
    if any(run.has_input(path) for run in runs):
        raise UsageError(f"--markdown {path} has the name of a file that these runs read; name another file")
    if path.resolve().suffix.lower() in _OTHER_FORMATS or b"\0" in content:
        raise UsageError(f"--markdown {path} holds something other than Markdown; name another file")
