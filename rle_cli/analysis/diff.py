"""What changed between two runs by more than sampling explains."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath

import numpy as np

from rle_cli.core import Array
from rle_cli.errors import UsageError
from rle_cli.plaintext import printable
from rle_cli.results.archive import Stored, open_archive
from rle_cli.results.files import read_record
from rle_cli.results.record import Record
from rle_cli.stats import noise_threshold

# Reported errors can fall short of the true spread by up to this factor (docs/benchmarks.md).
_ERROR_MARGIN = 1.4
_FALSE_ALARM_RATE = 0.05
# What another machine's rounding may move, as a share of the largest attribution.
_ROUNDING = 1e-3
_UNTESTED_ROUNDING = 0.02
_LISTED_FOR_AN_INPUT = 5
_MATCH_BY: tuple[Callable[[Stored], Hashable], ...] = (
    lambda stored: (stored.input, stored.method, stored.requested_target),
    lambda stored: (stored.input, stored.method, stored.target),
    lambda stored: (PurePath(stored.input).name, stored.sha256, stored.method, stored.requested_target),
    lambda stored: (stored.sha256, stored.method, stored.requested_target),
    lambda stored: (PurePath(stored.input).name, stored.method, stored.requested_target),
)


@dataclass(frozen=True)
class Change:
    input: str
    kind: str  # missing, prediction, parts, attribution or pair
    detail: str


@dataclass
class Difference:
    matched: int = 0
    comparisons: int = 0
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def compare_runs(old_root: Path, new_root: Path, prediction_tolerance: float) -> Difference:
    archives = open_archive(old_root), open_archive(new_root)
    if unreadable := archives[0].unreadable + archives[1].unreadable:
        raise UsageError(unreadable[0])
    old, new = ([stored for stored in archive.results if stored.current] for archive in archives)
    matches, missing, added = _match(old, new)
    failures = dict(archives[1].failures)
    difference = Difference(matched=len(matches))
    for stored in missing:
        why = (
            f"now fails: {failures[stored.input]}"
            if stored.input in failures
            else f"has no {stored.method} result in the new run"
        )
        difference.changes.append(Change(stored.input, "missing", why))
    difference.comparisons = sum(_count_comparisons(read_record(after.folder)) for _, after in matches)
    threshold = _ERROR_MARGIN * noise_threshold(difference.comparisons, _FALSE_ALARM_RATE)
    untested = revised = 0
    for before, after in matches:
        records = read_record(before.folder), read_record(after.folder)
        difference.changes += _changes(*records, threshold, prediction_tolerance)
        is_revised = records[0].method_revision != records[1].method_revision
        revised += is_revised
        untested += not (is_revised or _can_be_judged(*records))
    counts = {
        "new in the second run": len(added),
        "with other input bytes": sum(before.sha256 != after.sha256 for before, after in matches),
        "compared by prediction only (no standard errors, and other settings)": untested,
        "compared by prediction only (another revision of the method made them)": revised,
    }
    difference.notes = [f"Results {what}: {count}." for what, count in counts.items() if count]
    return difference


def _match(old: list[Stored], new: list[Stored]) -> tuple[list[tuple[Stored, Stored]], list[Stored], list[Stored]]:
    """By name first; what is left, by content or file name, in case the folder has moved."""
    matches = []
    for key in _MATCH_BY:
        sides: dict[Hashable, tuple[list[Stored], list[Stored]]] = defaultdict(lambda: ([], []))
        for side, results in enumerate((old, new)):
            for stored in results:
                sides[key(stored)][side].append(stored)
        matches += [
            pair
            for before, after in sides.values()
            if len(before) == len(after)
            for pair in zip(before, after, strict=True)
        ]
        taken = [{pair[side] for pair in matches} for side in (0, 1)]
        old, new = [s for s in old if s not in taken[0]], [s for s in new if s not in taken[1]]
    return matches, old, new


def _count_comparisons(record: Record) -> int:
    n = len(record.parts)
    return n + n * (n - 1) // 2 * len(record.pair_matrices())


def _can_be_judged(old: Record, new: Record) -> bool:
    """Without errors, only a run with the same samples should give the same numbers."""
    same_samples = all(
        old.settings.get(key) == new.settings.get(key) for key in ("seed", "permutations", "runs", "steps")
    )
    return same_samples or None not in (old.stderr, new.stderr)


def _changes(old: Record, new: Record, threshold: float, prediction_tolerance: float) -> Iterator[Change]:
    allowed = prediction_tolerance * (max(abs(old.prediction), abs(old.baseline or 0)) if old.scale == "raw" else 1)
    if old.top_class != new.top_class:
        yield Change(new.input, "prediction", f"top class {old.top_class.label} → {new.top_class.label}")
    if old.target == new.target and abs(new.prediction - old.prediction) > allowed:
        yield Change(new.input, "prediction", f"{new.target.label} {old.prediction:.4g} → {new.prediction:.4g}")
    if old.method_revision != new.method_revision:
        return
    if (old.parts, old.scale, old.against) != (new.parts, new.scale, new.against):
        yield Change(new.input, "parts", "the parts or their unit differ, so the numbers cannot be compared")
    elif old.target.index == new.target.index and _can_be_judged(old, new):
        yield from _moved(old, new, threshold)


def _moved(old: Record, new: Record, threshold: float) -> Iterator[Change]:
    largest = np.abs([old.attributions, new.attributions, *(old.relations or ())]).max()
    rounding = (_ROUNDING if old.stderr else _UNTESTED_ROUNDING) * largest + 1e-9 * abs(old.output)
    names = [printable(name, 30) for name in new.parts]
    rows, columns = np.triu_indices(len(names), 1)
    for family, (before, before_error) in _effects(old).items():
        after, after_error = _effects(new).get(family, (before, before_error))
        error = np.hypot(before_error, after_error)
        excess = np.abs(after - before) - threshold * error - rounding
        moved = [k for k in np.argsort(-excess) if excess[k] > 0]
        kind = "attribution" if family == "part" else "pair"
        for k in moved[:_LISTED_FOR_AN_INPUT]:
            name = names[k] if family == "part" else f"{names[rows[k]]} + {names[columns[k]]} ({family})"
            yield Change(new.input, kind, f"{name}: {before[k]:+.3g} → {after[k]:+.3g} ± {error[k]:.2g} {new.scale}")
        if len(moved) > _LISTED_FOR_AN_INPUT:
            yield Change(new.input, kind, f"and {len(moved) - _LISTED_FOR_AN_INPUT} more")


def _effects(record: Record) -> dict[str, tuple[Array, Array]]:
    n = len(record.parts)
    upper = np.triu_indices(n, 1)
    effects = {"part": (np.array(record.attributions), np.array(record.stderr or [0] * n))}
    for kind, values, stderr in record.pair_matrices():
        # Two runs may shrink one pair differently, so the plain estimates are compared.
        shrinkage = record.relations_shrinkage if kind == record.relation else None
        factors = np.array(shrinkage or np.ones((n, n)))[upper]
        errors = np.where(factors > 0, np.array(stderr or np.zeros((n, n)))[upper], np.inf)
        factors[factors == 0] = 1
        if kind != record.relation and record.together_parts:
            errors[~np.isin(upper, record.together_parts).all(axis=0)] = np.inf
        effects[kind] = np.array(values)[upper] / factors, errors / factors
    return effects
