"""Which columns make which part: --group joins several into one, and --fixed leaves some out."""

import csv
from collections.abc import Sequence

from rle_cli.errors import MisfitError, did_you_mean
from rle_cli.modalities.table.cells import column_key


def columns_by_part(columns: list[str], groups: Sequence[str], fixed: Sequence[str]) -> dict[str, list[str]]:
    """Each part's name, with its columns. A group stands where its first column does."""
    group_of = _group_of_columns(columns, groups)
    parts: dict[str, list[str]] = {}
    for column in columns:
        parts.setdefault(group_of.get(column, column), []).append(column)

    known = list(dict.fromkeys([*parts, *columns]))
    for given in fixed:
        name = find_name(given, known, "--fixed")
        if name in group_of and name not in group_of.values():
            raise MisfitError(
                f"--fixed {given!r} is in --group {group_of[name]!r}; fix the whole group, or take the column out of it"
            )
        parts.pop(name, None)
    if not parts:
        raise MisfitError("--fixed leaves no column to explain")
    return parts


def _group_of_columns(columns: list[str], groups: Sequence[str]) -> dict[str, str]:
    """For each column that is in a group, the group's name."""
    group_of: dict[str, str] = {}
    for group in groups:
        name, _, members = (piece.strip() for piece in group.partition("="))
        if name in group_of.values():
            raise MisfitError(f"--group names {name!r} twice")
        for member in next(csv.reader([members], skipinitialspace=True)):
            column = find_name(member, columns, f"--group {name!r}")
            if group_of.setdefault(column, name) != name:
                raise MisfitError(f"--group puts {column!r} in both {group_of[column]!r} and {name!r}")
    for column in columns:
        if column not in group_of and column in group_of.values():
            raise MisfitError(f"--group {column!r} has the name of another column")
    return group_of


def find_name(given: str, names: list[str], option: str) -> str:
    """The one of `names` that an option means, in any letter case."""
    if given in names:
        return given
    alike = [name for name in names if column_key(name) == column_key(given)]
    if len(alike) != 1:
        raise MisfitError(f"{option} names {given!r}, which is no feature.{did_you_mean(given, names)}")
    return alike[0]
