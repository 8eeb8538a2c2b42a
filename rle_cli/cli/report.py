"""rle report"""

from pathlib import Path
from typing import Annotated

import typer

from rle_cli.cli import console
from rle_cli.folders import REPORT_FILE
from rle_cli.plaintext import printable


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="An output folder of rle explain.", show_default=False)],
) -> None:
    """Write DIR/report.html, one page that opens offline. Needs no model."""
    path, unreadable = write_report(folder)
    print(printable(str(path)))
    for problem in unreadable:
        console.error(problem)
    if unreadable:
        raise typer.Exit(1)


def write_report(folder: Path) -> tuple[Path, list[str]]:
    """Write a folder's page. Returns its path, and what could not be read."""
    from rle_cli.presentation.report.page import build_report
    from rle_cli.results.ownership import refuse_clashes
    from rle_cli.results.signatures import signed_report
    from rle_cli.results.store import write_file

    refuse_clashes(folder, "report")
    page, unreadable = build_report(folder)
    path = folder / REPORT_FILE
    write_file(path, signed_report(page.encode(errors="replace")))
    return path, unreadable
