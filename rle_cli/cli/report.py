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
    from rle_cli.render.report.page import build_report
    from rle_cli.results.archive import open_archive
    from rle_cli.results.store import write_file

    page, unreadable = build_report(open_archive(folder), folder.resolve().name)
    write_file(folder / "report.html", page.encode(errors="replace"))
    print(printable(str(folder / "report.html")))
    for problem in unreadable:
        console.error(problem)
    if unreadable:
        raise typer.Exit(1)
