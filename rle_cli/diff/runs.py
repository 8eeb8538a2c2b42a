"""Comparing the latest results of two output folders."""

from dataclasses import dataclass, field
from pathlib import Path

from rle_cli.diff.changes import changes_between, count_comparisons, has_comparable_noise
from rle_cli.diff.matching import match_results
from rle_cli.errors import UsageError
from rle_cli.folders import natural_order
from rle_cli.results.archive import Archive, Stored, open_archive, repeated_ids
from rle_cli.results.files import read_explanation
from rle_cli.results.staleness import STALE_ERROR
from rle_cli.stats import noise_threshold

# Reported errors can fall short of the true spread by up to this factor (docs/benchmarks.md).
_ERROR_MARGIN = 1.4
# For the whole run, by Bonferroni's correction.
_FALSE_ALARM_RATE = 0.05


@dataclass(frozen=True)
class Change:
    """One line of `rle diff`."""

    input: str
    kind: str  # missing, answer, prediction, parts, attribution or pair
    detail: str
    id: str | None = None
    column: str | None = None  # the --column that was explained; several are joined by commas


@dataclass
class Difference:
    """All that `rle diff` reports."""

    matched: int = 0
    comparisons: int = 0
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def compare_runs(old_root: Path, new_root: Path, prediction_tolerance: float) -> Difference:
    """What changed between two output folders by more than sampling explains."""
    return compare_archives(open_archive(old_root), open_archive(new_root), prediction_tolerance)


def compare_archives(old_run: Archive, new_run: Archive, prediction_tolerance: float) -> Difference:
    """The same for folders that are already open."""
    unreadable = old_run.unreadable + new_run.unreadable
    if unreadable:
        raise UsageError(unreadable[0])
    old = _current(old_run)
    new = _current(new_run)
    matching = match_results(old, new)
    failures = dict(new_run.failures)
    changes = [_change(stored, "missing", _why_missing(stored, failures)) for stored in matching.missing]
    comparisons = sum(count_comparisons(read_explanation(after.folder)) for _, after in matching.pairs)
    threshold = _ERROR_MARGIN * noise_threshold(comparisons, _FALSE_ALARM_RATE)
    revised = 0
    without_errors = 0
    for before, after in sorted(matching.pairs, key=lambda pair: natural_order(pair[1].input)):
        old_explanation = read_explanation(before.folder)
        new_explanation = read_explanation(after.folder)
        for found in changes_between(old_explanation, new_explanation, threshold, prediction_tolerance):
            changes.append(_change(after, found.kind, found.detail))
        if old_explanation.provenance.method_revision != new_explanation.provenance.method_revision:
            revised += 1
        elif not has_comparable_noise(old_explanation, new_explanation):
            without_errors += 1
    repeated = {*repeated_ids(old), *repeated_ids(new)}
    counts = {
        "left out of the first run, as its model has changed since they were checked": sum(
            error == STALE_ERROR for _, error in old_run.failures
        ),
        "new in the second run": len(matching.added),
        "with other input bytes": sum(before.sha256 != after.sha256 for before, after in matching.pairs),
        "with a repeated id, matched by content or else in order": sum(
            after.id in repeated for _, after in matching.pairs
        ),
        "compared by prediction only (no standard errors, and other settings)": without_errors,
        "compared by prediction only (another revision of the method made them)": revised,
    }
    notes = [f"Results {what}: {count}." for what, count in counts.items() if count]
    return Difference(len(matching.pairs), comparisons, changes, notes)


def _current(archive: Archive) -> list[Stored]:
    return [stored for stored in archive.latest() if stored.current]


def _change(stored: Stored, kind: str, detail: str) -> Change:
    return Change(stored.input, kind, detail, stored.id, stored.column)


def _why_missing(stored: Stored, failures: dict[str, str]) -> str:
    absent = f"has no {stored.method} result in the new run"
    if stored.input not in failures:
        return absent
    if failures[stored.input] == STALE_ERROR:
        return f"{absent}; for {stored.input}, {STALE_ERROR}"
    if stored.id is None:
        return f"now fails: {failures[stored.input]}"
    # A failure has no id, and another row may have moved to this place.
    return f"{absent}, where {stored.input} now fails: {failures[stored.input]}"
