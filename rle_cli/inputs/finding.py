"""From the paths that the user typed to files, each with its likely modality."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rle_cli import limits
from rle_cli.folders import is_output_folder
from rle_cli.settings import Modality, Settings
from rle_cli.textfiles import size_problem

_IMAGES = (
    ".jpg",
    ".jpeg",
    ".jfif",
    ".png",
    ".webp",
    ".avif",
    ".bmp",
    ".gif",
    ".tif",
    ".tiff",
    ".heic",
    ".heif",
    ".ppm",
    ".pgm",
)
_TABLES = (".csv", ".tsv", ".parquet", ".xlsx", ".xlsm")
_JSON_LINES = (".jsonl", ".ndjson")


@dataclass(frozen=True)
class Found:
    path: Path
    modality: Modality | None  # None where the file's name does not say
    named: bool  # typed by the user, not met in a folder
    problem: str | None = None


def find_files(settings: Settings) -> list[Found]:
    found: dict[str, Found] = {}
    for given in settings.inputs:
        if given != "-":
            for path in _expand(given):
                for file in _walk(path, settings) if os.path.isdir(path) else [_named(path, settings)]:
                    found.setdefault(os.path.abspath(file.path), file)
    return list(found.values())


def looks_like_file(name: str) -> bool:
    """A mistyped path should fail, not be explained as a text."""
    return name.lower().endswith((*_IMAGES, *_TABLES, ".txt")) and (" " not in name or "/" in name)


def _expand(given: str) -> list[Path]:
    """A path that exists is taken literally; a config or cmd.exe may have left a pattern."""
    path = os.path.expanduser(given)
    matches = [] if os.path.lexists(path) else sorted(glob.glob(path), key=_natural)
    return [Path(match) for match in matches or [path]]


def _named(path: Path, settings: Settings) -> Found:
    if not os.path.exists(path):  # Path.exists raises on a very long name
        return Found(
            path,
            None,
            True,
            "no such file or folder" + (" (for a text, use --text)" if " " in path.name and not path.suffix else ""),
        )
    # In a folder, Markdown and JSON files are more often notes and metadata than inputs.
    as_table: Modality = "text" if settings.column else "tabular"
    if_named: dict[str, Modality] = {".md": "text", **dict.fromkeys((".json", *_JSON_LINES), as_table)}
    modality = settings.modality or _modality(path, settings) or if_named.get(path.suffix.lower())
    # Checked again on reading; here it spares the wait for a model that has nothing to explain.
    is_text = modality in ("text", "tabular") and path.suffix.lower() != ".parquet"
    problem = size_problem(path.stat().st_size, limits.TEXT_FILE_BYTES) if is_text else None
    return Found(path, None if problem else modality, True, problem)


def _walk(folder: Path, settings: Settings) -> Iterator[Found]:
    problems: list[OSError] = []
    visited, files = set(), []
    for root, folders, names in os.walk(folder, onerror=problems.append, followlinks=True):
        visited.add(os.path.realpath(root))
        folders[:] = [
            name
            for name in sorted(folders, key=_natural)
            if not (
                name.startswith((".", "__MACOSX"))
                or os.path.realpath(Path(root, name)) in visited
                or is_output_folder(Path(root, name))
            )
        ]
        files += [Path(root, name) for name in sorted(names, key=_natural) if not name.startswith((".", "~$"))]
    usable = [
        Found(path, modality, False)
        for path in files
        if (modality := _modality(path, settings)) and not _is_option(path, settings)
    ]
    yield from usable
    yield from (Found(Path(error.filename), None, True, f"cannot be read: {error.strerror}") for error in problems)
    if not usable and not problems:
        yield Found(folder, None, True, "holds no images, .txt files or tables")


def _is_option(path: Path, settings: Settings) -> bool:
    """A background, a model or a list of labels may lie among the inputs."""
    return any(
        option and os.path.realpath(option) == os.path.realpath(path)
        for option in (settings.background, settings.model, *settings.labels[:1])
    )


def _modality(path: Path, settings: Settings) -> Modality | None:
    suffix = path.suffix.lower()
    if suffix in _IMAGES:
        return "image"
    if settings.column:
        return "text" if suffix in _TABLES + _JSON_LINES else None
    if suffix in _TABLES:
        return "tabular"
    return "text" if suffix == ".txt" else None


def _natural(name: str) -> tuple[list[str | int], str]:
    return [int(piece) if position % 2 else piece for position, piece in enumerate(re.split(r"(\d+)", name))], name
