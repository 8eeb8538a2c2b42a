"""rle diff"""

import sys
from enum import StrEnum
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


class Only(StrEnum):
    """The values of --only."""

    CAUSES = "causes"


def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD_DIR", help="The earlier run.", show_default=False)],
    new: Annotated[Path, typer.Argument(metavar="NEW_DIR", help="The later run.", show_default=False)],
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Append the changes here, for a job summary.")
    ] = None,
    prediction_tolerance: Annotated[
        float, typer.Option(min=0, metavar="P", help="How far a probability may move; for a raw output, a share of it.")
    ] = 0.001,
    only: Annotated[
        Only | None, typer.Option(help="Report, and exit 1 for, only what one model relies on and the other does not.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object for each cause and change.")] = False,
) -> None:
    """Report what changed by more than sampling noise, and its causes. Exits 1 on a change."""
    from rle_cli.diff import reporting
    from rle_cli.diff.folders import open_folder
    from rle_cli.diff.runs import compare_folders
    from rle_cli.presentation.wording.changes import NO_CAUSES_TESTED, changes_markdown
    from rle_cli.results.store import storing

    folders = [open_folder(old), open_folder(new)]
    if markdown:
        _check_markdown_file(markdown, [folder.archive for folder in folders])
    difference = compare_folders(folders[0], folders[1], prediction_tolerance)
    if only and not difference.could_find_causes:
        raise UsageError(" ".join([NO_CAUSES_TESTED, *difference.notes]))
    changes = [] if only else difference.changes
    names_columns = len({stored.column for folder in folders for stored in folder.archive.results}) > 1
    causes = reporting.cause_lines(difference)
    rows = reporting.unexplained_rows(changes, names_columns)
    verdict = reporting.verdict(difference, only_causes=only is not None)

    output = console.Output(sys.stdout, as_json)
    if as_json:
        for record in [*map(reporting.cause_record, difference.causes), *map(reporting.change_record, changes)]:
            output.json(record)
        console.note(verdict)
    else:
        for headline, details in causes:
            output.console.print(f"{headline}\n  {details}")
        for name, kind, detail in rows:
            output.console.print(f"{printable(name, 160)}  {kind}: {printable(detail)}")
        output.console.print(verdict)
    if markdown:
        with storing(markdown), markdown.open("a", encoding="utf-8") as file:
            file.write(changes_markdown(verdict, causes, rows))
    if difference.causes or changes:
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
