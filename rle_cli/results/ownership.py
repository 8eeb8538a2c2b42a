"""Refusing, before any work starts, to write where a user's own file or folder lies."""

import os
from collections.abc import Callable
from pathlib import Path

from rle_cli.errors import UsageError
from rle_cli.folders import MANIFEST_FILE, REPORT_FILE, WORK_FOLDER, evaluation_folder
from rle_cli.results import signatures
from rle_cli.results.findings import AUDIT_FOLDER


def refuse_clashes(out: Path, command: str, shard: str | None = None) -> None:
    """Raise a UsageError if a command would write over something in `out` that rle did not write.

    `command` is explain, audit, evaluate or report. An evaluation's folder is named for its `shard`.
    """
    if command == "report":
        refuse_foreign_file(out / REPORT_FILE, signatures.is_report, "Move or rename it")
        return
    remedy = "Move or rename it, or choose another --out"
    work = out / WORK_FOLDER
    if os.path.lexists(work) and not os.path.isdir(work):
        raise _clash(work, remedy)
    refuse_foreign_file(out / MANIFEST_FILE, signatures.is_manifest, remedy)
    if command == "audit":
        _refuse_foreign_folder(out / AUDIT_FOLDER, signatures.is_audit_folder, remedy)
        refuse_foreign_file(out / REPORT_FILE, signatures.is_report, remedy)
    if command == "evaluate":
        _refuse_foreign_folder(out / evaluation_folder(shard), signatures.is_evaluation_folder, remedy)


def refuse_foreign_file(path: Path, is_own: Callable[[Path], bool], remedy: str) -> None:
    """Raise a UsageError unless `path` is free, an empty file, or a file for which `is_own` holds."""
    if not os.path.lexists(path):
        return
    is_plain_file = path.is_file() and not path.is_symlink()
    if not (is_plain_file and (path.stat().st_size == 0 or is_own(path))):
        raise _clash(path, remedy)


def _refuse_foreign_folder(path: Path, is_own: Callable[[Path], bool], remedy: str) -> None:
    if not os.path.lexists(path):
        return
    is_plain_folder = path.is_dir() and not path.is_symlink() and os.access(path, os.R_OK)
    if not (is_plain_folder and (is_own(path) or not os.listdir(path))):
        raise _clash(path, remedy)


def _clash(path: Path, remedy: str) -> UsageError:
    if path.is_symlink():
        return UsageError(f"{path} is a symbolic link, and rle would have to replace it. {remedy}.")
    return UsageError(f"{path} is in the way: rle did not write it, or it has been changed since. {remedy}.")
