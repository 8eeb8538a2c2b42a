"""rle export"""

from pathlib import Path
from typing import Annotated

import typer

from rle_cli.cli import console
from rle_cli.errors import InputError, UsageError
from rle_cli.plaintext import printable


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="An output folder.", show_default=False)],
    to: Annotated[Path, typer.Option(metavar="FILE", help="A .csv or .parquet file.", show_default=False)],
) -> None:
    """Write one table with a row for each input and part. Needs no model."""
    from rle_cli.presentation.wording.runs import repeated_id_text
    from rle_cli.results.archive import open_archive, repeated_ids
    from rle_cli.results.exports import is_untouched_export, write_export
    from rle_cli.results.files import read_explanation
    from rle_cli.results.ownership import refuse_foreign_file
    from rle_cli.results.signatures import is_export
    from rle_cli.results.tidy import WRITERS, tidy_frame

    if to.suffix.lower() not in WRITERS:
        raise UsageError(f"--to {to} should end in {' or '.join(WRITERS)}")
    refuse_foreign_file(to, is_export, "Only an earlier export is replaced; give --to another name")
    archive = open_archive(folder)
    if to.exists() and archive.has_input(to):
        raise UsageError(f"--to {to} has the name of a file that this run read; give --to another name")
    latest = archive.latest()
    if not latest:
        raise InputError(f"{folder} holds no finished results")
    frame = tidy_frame((read_explanation(stored.folder), stored.folder) for stored in latest)
    table = WRITERS[to.suffix.lower()](frame)
    refuse_foreign_file(
        to, lambda path: is_untouched_export(path, archive, table), "Move it, or give --to another name"
    )
    write_export(to, table)
    print(printable(str(to)))
    repeated = repeated_ids(latest)
    if repeated:
        console.warning(repeated_id_text(repeated[0]))
    for name, error in archive.failures:
        console.warning(f"{name} is not in the table: {error}")
    for problem in archive.unreadable:
        console.error(problem)
    if archive.unreadable:
        raise typer.Exit(1)
