"""Which files in one of rle's folders are still as rle wrote them, and so may be replaced or deleted.

Each such folder lists its files' checksums. Earlier releases wrote no list, and an archive may drop a hidden file;
the list is then worked out from the files' content. Where that leaves a doubt, a file counts as the user's.
"""

import csv
import hashlib
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path

from rle_cli.errors import InputError
from rle_cli.folders import CHECKSUMS_FILE
from rle_cli.results import signatures
from rle_cli.results.files import TIMING_FILE, data_files, read_result
from rle_cli.results.staleness import STALE_FILE, STALE_MARK

Checksums = dict[str, str]  # by file name

# These hold times, or come and go. They are known by their content, so that a rerun writes the same list.
_UNLISTED = {
    STALE_FILE: re.compile(re.escape(STALE_MARK)),
    TIMING_FILE: re.compile(rb'\{"seconds": [0-9.e+-]+\}'),
    "evaluation.json": re.compile(rb'\{"input":".*"irof":.*"removal_curve":.*\}'),
}
# The blocks of an audit's summary.md, as it was before checksums were kept.
_AUDIT_SUMMARY = re.compile(
    r"# Audit of .*\n\n.*\n"
    r"(\n## (Confirmed, most harmful first|Tested and not confirmed)\n\n(\|.*\|\n)+)*"
    r"(\n## Mistakes\n\n.*\n\n(\|.*\|\n)+)?"
    r"(\n## Notes\n\n(- .*\n)+)?"
)
_EVALUATION_SUMMARY = re.compile(r"\| Method \| n \|.*\| Seconds \|\n(\|.*\|\n)+")
_END_OF_PNG = b"IEND\xaeB`\x82"


def read_checksums(folder: Path) -> Checksums:
    """The checksums of the files that rle wrote in a folder."""
    try:
        listed = json.loads((folder / CHECKSUMS_FILE).read_bytes())
    except (OSError, ValueError):
        listed = None
    if isinstance(listed, dict):
        return listed
    return {path.name: _checksum(path.read_bytes()) for path in _recognised(folder) if path.is_file()}


def checksums_file(files: dict[str, bytes], earlier: Checksums | None = None) -> bytes:
    """The list for a folder that gets these files."""
    checksums = (earlier or {}) | {name: _checksum(data) for name, data in files.items()}
    listed = {name: checksum for name, checksum in checksums.items() if name not in _UNLISTED}
    return json.dumps(listed, indent=1, sort_keys=True).encode()


def is_own_file(path: Path, checksums: Checksums) -> bool:
    """Whether rle can show that it wrote this file, given the checksums of its folder."""
    if path.is_symlink() or not path.is_file():
        return False
    if path.name == CHECKSUMS_FILE:
        return True
    if path.name in _UNLISTED:
        return _UNLISTED[path.name].fullmatch(path.read_bytes()) is not None
    return path.name in checksums and _checksum(path.read_bytes()) == checksums[path.name]


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _recognised(folder: Path) -> Iterator[Path]:
    if signatures.is_audit_folder(folder):
        yield from _files_of_audit(folder)
    elif signatures.is_evaluation_folder(folder):
        yield from _files_of_evaluation(folder)
    elif signatures.is_result_folder(folder):
        yield from _files_of_result(folder)


def _files_of_result(folder: Path) -> Iterator[Path]:
    try:
        result = read_result(folder)
    except InputError:
        return
    for name, data in data_files(result).items():
        path = folder / name
        if path.suffix in (".csv", ".graphml"):
            if path.is_file() and path.read_bytes() == data:
                yield path
        elif path.suffix != ".png":  # nothing says what input.png once held
            yield path
    yield from filter(_is_drawn_png, (folder / f"{name}.png" for name in result.explanation.figure_names))


def _files_of_audit(folder: Path) -> Iterator[Path]:
    yield folder / "audit.json"
    yield folder / "findings.json"
    for name in re.findall(r'"picture": "(finding-\d+-\d+\.png)"', _text(folder / "findings.json")):
        yield folder / name
    if _AUDIT_SUMMARY.fullmatch(_text(folder / "summary.md")):
        yield folder / "summary.md"


def _files_of_evaluation(folder: Path) -> Iterator[Path]:
    yield from filter(_is_evaluation_table, (folder / "summary.csv", folder / "scores.csv"))
    if _EVALUATION_SUMMARY.fullmatch(_text(folder / "summary.md")):
        yield folder / "summary.md"
    for path in folder.glob("*.png"):
        if re.fullmatch(r"curves|sheet(-\d+)?", path.stem) and _is_drawn_png(path):
            yield path


def _is_drawn_png(path: Path) -> bool:
    """Picture editors drop or replace the name of the program that made a PNG."""
    return b"tEXtSoftware\0Matplotlib" in signatures.head(path) and path.read_bytes().endswith(_END_OF_PNG)


def _is_evaluation_table(path: Path) -> bool:
    try:
        header, *rows = csv.reader(io.StringIO(_text(path)))
    except (csv.Error, ValueError):
        return False
    return "irof" in header and header[-1] == "seconds" and all(len(row) == len(header) for row in rows)


def _text(path: Path) -> str:
    if not path.is_file():
        return ""
    return path.read_text(encoding="utf-8-sig", errors="replace")
