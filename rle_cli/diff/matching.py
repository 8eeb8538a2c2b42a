"""Which result of the new run belongs with which of the old."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from pathlib import PurePath

from rle_cli.results.archive import Stored
from rle_cli.results.identity import row_prefix

Pair = tuple[Stored, Stored]  # old, new


@dataclass(frozen=True)
class Matching:
    """The results that have a partner, those of the old run that have none, and those of the new."""

    pairs: list[Pair]
    missing: list[Stored]
    added: list[Stored]


@dataclass(frozen=True)
class _Rule:
    """Results with the same key are of the same input."""

    key: Callable[[Stored], Hashable]
    needs_id: bool = False
    # The key holds the input's checksum. Results that share it are alike, so any may stand for another.
    has_content: bool = False


def _source(stored: Stored) -> Hashable:
    """The file, and the columns of it."""
    return row_prefix(stored.input) or stored.input, stored.selection


def _file_name(name: str) -> str:
    return PurePath(name).name


def _source_in_any_folder(stored: Stored) -> Hashable:
    return _file_name(row_prefix(stored.input) or stored.input), stored.selection


# From the surest to the loosest. Each rule gets what the earlier ones have left.
_RULES = (
    # By id. Content tells rows with a repeated id apart.
    _Rule(lambda one: (_source(one), one.id, one.sha256), needs_id=True, has_content=True),
    _Rule(lambda one: (_source(one), one.id), needs_id=True),
    _Rule(lambda one: (_source_in_any_folder(one), one.id), needs_id=True),
    # By name, unless the same content has moved to another row.
    _Rule(lambda one: (one.input, one.selection, one.sha256), has_content=True),
    _Rule(lambda one: (_source(one), one.sha256), has_content=True),
    _Rule(lambda one: (one.input, one.selection)),
    # The file has moved, or it or its column has been renamed.
    _Rule(lambda one: (_file_name(one.input), one.sha256), has_content=True),
    _Rule(lambda one: (one.id, one.sha256), needs_id=True, has_content=True),
    _Rule(lambda one: one.sha256, has_content=True),
    _Rule(lambda one: (one.selection, one.id), needs_id=True),
    _Rule(lambda one: (_file_name(one.input), one.selection)),
)
# One class may be asked for by its label, by its index, or as the top class. Results with the same --against go first.
_TARGET_KEYS: tuple[Callable[[Stored], Hashable], ...] = (
    lambda one: (one.requested_target, one.against),
    lambda one: (one.target, one.against),
    lambda one: one.requested_target,
    lambda one: one.target,
)


def match_results(old: list[Stored], new: list[Stored]) -> Matching:
    """Pair results of the same input, method and target: by id, then by name, then by content."""
    pairs: list[Pair] = []
    for rule in _RULES:
        for target_key in _TARGET_KEYS:
            found = list(_pairs(_grouped(old, rule, target_key), _grouped(new, rule, target_key), rule))
            pairs += found
            old = _without(old, [before for before, _ in found])
            new = _without(new, [after for _, after in found])
    return Matching(pairs, missing=old, added=new)


def _grouped(
    results: list[Stored], rule: _Rule, target_key: Callable[[Stored], Hashable]
) -> dict[Hashable, list[Stored]]:
    groups: dict[Hashable, list[Stored]] = defaultdict(list)
    for stored in results:
        if stored.id is not None or not rule.needs_id:
            groups[rule.key(stored), stored.method, target_key(stored)].append(stored)
    return groups


def _pairs(old: dict[Hashable, list[Stored]], new: dict[Hashable, list[Stored]], rule: _Rule) -> Iterator[Pair]:
    for key, befores in old.items():
        afters = new.get(key, [])
        if rule.has_content or len(befores) == len(afters):
            yield from (pair for pair in zip(befores, afters, strict=False) if not _are_other_rows(*pair))


def _are_other_rows(before: Stored, after: Stored) -> bool:
    """Two ids from one column are two rows, wherever they stand and whatever they hold."""
    if before.id is None or after.id is None:
        return False
    is_same_column = str(before.id_column).casefold() == str(after.id_column).casefold()
    return is_same_column and before.id != after.id


def _without(results: list[Stored], taken: list[Stored]) -> list[Stored]:
    folders = {stored.folder for stored in taken}
    return [stored for stored in results if stored.folder not in folders]
