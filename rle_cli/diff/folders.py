"""What one output folder says of its model: its latest results, and its audit."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from rle_cli.errors import InputError, UsageError
from rle_cli.results.archive import Archive, Stored, open_archive
from rle_cli.results.audited import is_current
from rle_cli.results.findings import AUDIT_FOLDER, Audit, read_audit
from rle_cli.results.signatures import is_audit_folder


@dataclass(frozen=True)
class Folder:
    """One side of a diff."""

    archive: Archive
    audit: Audit | None  # None also where it is out of date
    has_outdated_audit: bool

    @cached_property
    def results(self) -> list[Stored]:
        """The latest for each input, whichever model made it."""
        return [stored for stored in self.archive.latest() if stored.current]


def open_folder(root: Path) -> Folder:
    """A damaged result or audit is an error, since a comparison without it could pass wrongly."""
    archive = open_archive(root)
    if archive.unreadable:
        raise UsageError(archive.unreadable[0])
    try:
        audit = read_audit(root) if is_audit_folder(root / AUDIT_FOLDER) else None
    except InputError as error:
        raise UsageError(str(error)) from error
    if audit is None:
        return Folder(archive, None, has_outdated_audit=False)
    # A later run of another model into the same folder is what a diff is about.
    current = {stored.folder for stored in archive.results if stored.current}
    is_latest = current.issuperset(root / folder for folder in audit.results.values())
    if audit.superseded or not is_latest or not is_current(audit, root, archive):
        return Folder(archive, None, has_outdated_audit=True)
    return Folder(archive, audit, has_outdated_audit=False)
