"""--group: several columns as one part."""

import csv
from collections.abc import Sequence

import numpy as np

from rle_cli.core import Array
from rle_cli.errors import MisfitError, did_you_mean
from rle_cli.modalities.table.cells import column_key


def grouped(columns: list[str], groups: Sequence[str]) -> tuple[list[str], Array]:
    """The parts' names, and each column's part. A group stands where its first column does."""
    group_of: dict[str, str] = {}
    for group in groups:
        name, _, listed = (piece.strip() for piece in group.partition("="))
        if name in group_of.values():
            raise MisfitError(f"--group names {name!r} twice")
        for member in next(csv.reader([listed], skipinitialspace=True)):
            column = _column(member, columns, name)
            if group_of.setdefault(column, name) != name:
                raise MisfitError(f"--group puts {column!r} in both {group_of[column]!r} and {name!r}")
    if taken := set(group_of.values()) & (set(columns) - set(group_of)):
        raise MisfitError(f"--group {min(taken)!r} has the name of another column")
    parts: dict[str, int] = {}
    part_of = [parts.setdefault(group_of.get(column, column), len(parts)) for column in columns]
    return list(parts), np.array(part_of)


def _column(member: str, columns: list[str], group: str) -> str:
    alike = [column for column in columns if column_key(column) == column_key(member)]
    if member not in columns and len(alike) != 1:
        raise MisfitError(f"--group {group!r} names {member!r}, which is no feature.{did_you_mean(member, columns)}")
    return member if member in columns else alike[0]
