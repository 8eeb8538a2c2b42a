"""Whether a folder's audit still speaks of the results beside it."""

import math
from pathlib import Path

from rle_cli.results.archive import Archive
from rle_cli.results.explanation import Explanation
from rle_cli.results.files import read_explanation
from rle_cli.results.findings import Audit, EditedInput, Finding, result_digest

_ROUNDING = 1e-3  # by which one prediction may differ between batches


def is_current(audit: Audit, root: Path, archive: Archive) -> bool:
    """Whether each result that it rests on is still its model's latest for that input, and has the numbers it had."""
    folders = {name: root / folder for name, folder in audit.results.items()}
    latest = {stored.folder for stored in archive.results if stored.is_models_latest}
    if not latest.issuperset(folders.values()):
        return False
    if audit.result_digests or not folders:
        digests = {name: result_digest(read_explanation(folder)) for name, folder in folders.items()}
        return digests == audit.result_digests
    # An audit of an earlier release has no digests, but its examples hold what the model said of their inputs.
    return all(
        _agrees(example, finding, read_explanation(folders[example.input]))
        for finding in audit.findings
        for example in finding.examples
        if example.input in folders
    )


def _agrees(example: EditedInput, finding: Finding, explanation: Explanation) -> bool:
    if explanation.has_notice("random-model"):
        return True
    if example.before != explanation.prediction.top_class.label:
        return False
    if finding.class_ != explanation.target.label:
        return True
    return math.isclose(example.prediction_before, explanation.prediction.value, rel_tol=_ROUNDING, abs_tol=_ROUNDING)
