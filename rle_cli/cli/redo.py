"""rle redraw and rle refit: work on stored results that needs no model."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rle_cli.cli import console
from rle_cli.errors import InputError, UsageError
from rle_cli.settings import PictureFormat, Settings

if TYPE_CHECKING:
    from rle_cli.results.archive import Archive, Stored

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="An output folder, or one result.", show_default=False)]


def redraw(
    folder: Folder, picture_format: Annotated[PictureFormat, typer.Option(help="The pictures' format.")] = "png"
) -> None:
    """Draw the pictures of stored results again. Needs no model."""
    from rle_cli.presentation.figures.drawing import draw_pictures
    from rle_cli.results.archive import open_archive
    from rle_cli.results.files import read_result
    from rle_cli.results.store import write_files

    def redraw_one(stored: "Stored") -> None:
        pictures = draw_pictures(read_result(stored.folder), picture_format)
        for kept in write_files(stored.folder, pictures):
            console.note(f"A picture that may have been edited is kept as {kept}.")

    _for_each_result(open_archive(folder), "redrawn", redraw_one)


def refit(
    folder: Folder, out: Annotated[Path, typer.Option(metavar="DIR", help="Where the new fits go.", show_default=False)]
) -> None:
    """Fit rle and rle-paper results again from their stored samples. Needs no model."""
    from rle_cli.results import manifest
    from rle_cli.results.archive import open_archive
    from rle_cli.results.files import read_result
    from rle_cli.results.staleness import STALE_FILE, STALE_MARK
    from rle_cli.runtime import refitting
    from rle_cli.runtime.worker import pack

    archive = open_archive(folder)
    is_within = out.resolve().is_relative_to(folder.resolve())
    holds_them = any(stored.folder.resolve().parent == out.resolve() for stored in archive.results)
    if is_within or holds_them:
        raise UsageError("--out should lie apart from DIR, so that the stored fits are kept")
    archive = replace(archive, results=_worth_refitting(archive.results))

    def refit_one(stored: "Stored") -> None:
        result, files = pack(refitting.refit(read_result(stored.folder)), Settings())
        if stored.is_stale:
            files[STALE_FILE] = STALE_MARK
        saved = store.save(stored.folder.resolve().name, files)
        if stored.current:
            manifest.append(store, manifest.done_entry(result.explanation, saved.name))

    with manifest.kept_store(out) as store:
        _for_each_result(archive, "refitted", refit_one)


def _worth_refitting(results: list["Stored"]) -> list["Stored"]:
    """Without what was left behind by deleted and moved rows, which in a new folder would count again."""
    moved = [stored for stored in results if stored.has_moved and stored.is_models_latest]
    in_place = [stored for stored in results if not (stored.has_moved or stored.is_removed)]
    return moved + in_place  # the later of two entries says which row has a name


def _for_each_result(archive: "Archive", verb: str, act: Callable[["Stored"], object]) -> None:
    problems = list(archive.unreadable)
    done = 0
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
