"""rle report"""

from pathlib import Path
from typing import Annotated

import typer

from rle_cli.cli import console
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
    """The page's path, and what could not be read."""
    from rle_cli.render.report.page import build_report
    from rle_cli.results.store import write_file

    page, unreadable = build_report(folder)
    write_file(folder / "report.html", page.encode(errors="replace"))
    return folder / "report.html", unreadable
