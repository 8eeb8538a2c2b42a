"""Withdrawing the verdict of a folder's earlier audit, so that a run which does not finish leaves none behind."""

import os
from pathlib import Path

from rle_cli.errors import InputError
from rle_cli.folders import REPORT_FILE
from rle_cli.presentation.wording.audit import summary_markdown
from rle_cli.results.findings import AUDIT_FOLDER, audit_files, read_audit
from rle_cli.results.signatures import is_audit_folder, is_report
from rle_cli.results.store import storing, write_files


def supersede_audit(out: Path) -> None:
    """Mark the audit in `out`, if there is one, as an earlier run's. Its findings stay.

    This comes before a run's work, since a run that is killed can do nothing afterwards.
    """
    folder = out / AUDIT_FOLDER
    if os.path.islink(folder) or not is_audit_folder(folder):
        return
    try:
        audit = read_audit(out)
    except InputError:  # a damaged audit is reported as such wherever it is read
        return
    if audit is None or audit.superseded:
        return
    earlier = audit.model_copy(update={"superseded": True, "passed": False, "gates": [], "earlier_gates": audit.gates})
    summary = summary_markdown(earlier).encode(errors="replace")
    write_files(folder, {"summary.md": summary, "audit.json": audit_files(earlier)["audit.json"]})

    # The page shows the gates too. It takes long to make, and `rle report` makes it again from what is stored.
    page = out / REPORT_FILE
    if audit.gates and not page.is_symlink() and is_report(page):
        with storing(page):
            page.unlink()
