"""How two records of one input differ."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rle_cli.core import Array
from rle_cli.plaintext import printable
from rle_cli.results.record import Record

# What another machine's rounding may move, as a share of the largest attribution.
_ROUNDING = 1e-3
# The same where there are no standard errors, so that this is the only allowance.
_ROUNDING_WITHOUT_ERRORS = 0.02
# Where every attribution is zero, rounding is measured against the output itself.
_ROUNDING_OF_OUTPUT = 1e-9
_SAMPLING_OPTIONS = ("seed", "permutations", "runs", "steps")
_LISTED_FOR_AN_INPUT = 5
_PARTS = "part"  # the family of effects that are no pairs


class Found(NamedTuple):
    """One difference between two records."""

    kind: str  # answer, prediction, parts, attribution or pair
    detail: str


class _Effects(NamedTuple):
    values: Array  # (n,) for parts, or (n(n - 1)/2,) for pairs in the order of np.triu_indices
    stderr: Array  # the same shape; infinite for an effect that was not estimated


def count_comparisons(record: Record) -> int:
    """The number of effects that are tested: one for each part, and one for each pair and kind of pair."""
    n = len(record.parts)
    pairs = n * (n - 1) // 2
    return n + pairs * len(record.pair_matrices())


def has_comparable_noise(old: Record, new: Record) -> bool:
    """Without standard errors, only a run with the same samples should give the same numbers."""
    same_samples = all(old.settings.get(key) == new.settings.get(key) for key in _SAMPLING_OPTIONS)
    return same_samples or None not in (old.stderr, new.stderr)


def changes_between(old: Record, new: Record, threshold: float, prediction_tolerance: float) -> Iterator[Found]:
    """`threshold` is the number of standard errors by which an effect may move."""
    if old.answer != new.answer and None not in (old.answer, new.answer):
        # The numbers are about two different texts, so they say no more.
        yield Found("answer", _answer_change(str(old.answer), str(new.answer)))
        return
    yield from _prediction_changes(old, new, prediction_tolerance)
    if old.method_revision != new.method_revision:
        return
    if (old.parts, old.scale, old.against) != (new.parts, new.scale, new.against):
        yield Found("parts", "the parts or their unit differ, so the numbers cannot be compared")
    elif old.target.index == new.target.index and has_comparable_noise(old, new):
        yield from _moved_effects(old, new, threshold)


def _answer_change(old: str, new: str) -> str:
    """Both answers, from shortly before the place where they part."""
    context = 20
    width = 80
    shared = next(
        (index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
    )
    if shared > context:
        old = "…" + old[shared - context :]
        new = "…" + new[shared - context :]
    return f"{printable(repr(old), width)} → {printable(repr(new), width)}"


def _prediction_changes(old: Record, new: Record, tolerance: float) -> Iterator[Found]:
    if old.scale == "raw":
        tolerance *= max(abs(old.prediction), abs(old.baseline or 0))
    if old.top_class != new.top_class:
        yield Found("prediction", f"top class {old.top_class.label} → {new.top_class.label}")
    if old.target == new.target and abs(new.prediction - old.prediction) > tolerance:
        yield Found("prediction", f"{new.target.label} {old.prediction:.4g} → {new.prediction:.4g}")


def _moved_effects(old: Record, new: Record, threshold: float) -> Iterator[Found]:
    """Effects with |new − old| > threshold · √(old error² + new error²) + rounding, the largest excess first."""
    rounding = _rounding_allowance(old, new)
    new_effects = _effects(new)
    for family, before in _effects(old).items():
        after = new_effects.get(family, before)
        error = np.hypot(before.stderr, after.stderr)
        excess = np.abs(after.values - before.values) - threshold * error - rounding
        moved = [index for index in np.argsort(-excess) if excess[index] > 0]
        kind = "attribution" if family == _PARTS else "pair"
        for index in moved[:_LISTED_FOR_AN_INPUT]:
            values = f"{before.values[index]:+.3g} → {after.values[index]:+.3g} ± {error[index]:.2g} {new.scale}"
            yield Found(kind, f"{_effect_name(new, family, index)}: {values}")
        if len(moved) > _LISTED_FOR_AN_INPUT:
            yield Found(kind, f"and {len(moved) - _LISTED_FOR_AN_INPUT} more")


def _rounding_allowance(old: Record, new: Record) -> float:
    largest = float(np.abs([old.attributions, new.attributions, *(old.relations or ())]).max())
    share = _ROUNDING if old.stderr else _ROUNDING_WITHOUT_ERRORS
    return share * largest + _ROUNDING_OF_OUTPUT * abs(old.output)


def _effect_name(record: Record, family: str, index: int) -> str:
    names = [printable(name, 30) for name in record.parts]
    if family == _PARTS:
        return names[index]
    rows, columns = np.triu_indices(len(names), 1)
    return f"{names[rows[index]]} + {names[columns[index]]} ({family})"


def _effects(record: Record) -> dict[str, _Effects]:
    """The parts' effects, and those of each kind of pair."""
    n = len(record.parts)
    upper = np.triu_indices(n, 1)
    effects = {_PARTS: _Effects(np.array(record.attributions), np.array(record.stderr or [0] * n))}
    for kind, values, stderr in record.pair_matrices():
        is_main_kind = kind == record.relation
        # Two runs may shrink one pair differently, so the plain estimates are compared.
        shrinkage = np.ones((n, n))[upper]
        if is_main_kind and record.relations_shrinkage:
            shrinkage = np.array(record.relations_shrinkage)[upper]
        is_estimated = shrinkage > 0
        shrinkage[~is_estimated] = 1
        if not is_main_kind and record.together_parts:
            is_estimated &= np.isin(upper, record.together_parts).all(axis=0)
        errors = np.where(is_estimated, np.array(stderr or np.zeros((n, n)))[upper], np.inf)
        effects[kind] = _Effects(np.array(values)[upper] / shrinkage, errors / shrinkage)
    return effects
