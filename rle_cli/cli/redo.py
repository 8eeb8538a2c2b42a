"""rle redraw and rle refit: work on stored results that needs no model."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rle_cli.cli import console
from rle_cli.errors import InputError, UsageError
from rle_cli.folders import RECORD_FILE
from rle_cli.settings import PictureFormat, Settings

if TYPE_CHECKING:
    from rle_cli.results.archive import Stored

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="An output folder, or one result.", show_default=False)]


def redraw(
    folder: Folder, picture_format: Annotated[PictureFormat, typer.Option(help="The pictures' format.")] = "png"
) -> None:
    """Draw the pictures of stored results again. Needs no model."""
    from rle_cli.render.pictures import draw_pictures
    from rle_cli.results.files import read_result
    from rle_cli.results.store import write_files

    def redraw_one(stored: "Stored") -> None:
        write_files(stored.folder, draw_pictures(read_result(stored.folder), picture_format))

    _for_each_result(folder, "redrawn", redraw_one)


def refit(
    folder: Folder, out: Annotated[Path, typer.Option(metavar="DIR", help="Where the new fits go.", show_default=False)]
) -> None:
    """Fit rle and rle-paper results again from their stored samples. Needs no model."""
    from rle_cli.results import manifest
    from rle_cli.results.files import read_result
    from rle_cli.results.store import Store
    from rle_cli.run import refitting
    from rle_cli.run.worker import pack

    if out.resolve().is_relative_to(folder.resolve()) or (
        out.resolve() == folder.resolve().parent and (folder / RECORD_FILE).exists()
    ):
        raise UsageError("--out should lie apart from DIR, so that the stored fits are kept")

    def refit_one(stored: "Stored") -> None:
        result, files = pack(refitting.refit(read_result(stored.folder)), Settings())
        saved = store.save(stored.folder.resolve().name, files)
        if stored.current:
            manifest.append(store, manifest.done_entry(result.record, saved.name))

    with Store(out) as store:
        _for_each_result(folder, "refitted", refit_one)


def _for_each_result(folder: Path, verb: str, act: Callable[["Stored"], object]) -> None:
    from rle_cli.results.archive import open_archive

    archive = open_archive(folder)
    problems, done = list(archive.unreadable), 0
    for stored in archive.results:
        try:
            act(stored)
            done += 1
        except InputError as error:
            problems.append(f"{stored.input}: {error}")
    for problem in problems:
        console.error(problem)
    console.note(f"{done:,} {verb}.")
    if problems:
        raise typer.Exit(1)
