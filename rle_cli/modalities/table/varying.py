"""--vary: which columns a row's counterfactual may change, and within which ranges."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from rle_cli.core import Array, Feature
from rle_cli.errors import MisfitError
from rle_cli.modalities.table.background import Background, BackgroundColumn
from rle_cli.modalities.table.groups import find_name

Range = tuple[float, float]
_ANY: Range = (-math.inf, math.inf)


def ranges_by_column(
    vary: Sequence[str], columns: list[str], parts: Mapping[str, list[str]], background: Background
) -> dict[int, Range]:
    """By the position of each column that may change, its lowest and highest new value."""
    position_of = {name: position for position, name in enumerate(columns)}
    free = [column for members in parts.values() for column in members]
    if not vary:
        return {position_of[column]: _ANY for column in free}
    known = list(dict.fromkeys([*parts, *columns]))
    ranges: dict[int, Range] = {}
    for given in vary:
        spelled, bounds = given, None
        if given not in known and "=" in given:
            spelled, _, bounds = given.rpartition("=")
        name = find_name(spelled.strip(), known, "--vary")
        members = parts.get(name, [name])
        if members[0] not in free:
            raise MisfitError(f"--vary and --fixed both name {name!r}; a fixed column never changes")
        if bounds is not None and len(members) > 1:
            raise MisfitError(f"--vary {given!r} gives a range for a --group; give it for one of its columns")
        for position in (position_of[member] for member in members):
            if bounds is None:
                ranges.setdefault(position, _ANY)
            elif ranges.get(position, _ANY) != _ANY:
                raise MisfitError(f"--vary gives {name!r} two ranges")
            else:
                ranges[position] = _read_range(given, bounds, background.columns[position])
    return ranges


def _read_range(given: str, bounds: str, column: BackgroundColumn) -> Range:
    try:
        low_text, high_text = (bound.strip().replace("−", "-") for bound in bounds.split(":"))
        low = float(low_text or "-inf")
        high = float(high_text or "inf")
    except ValueError:
        raise MisfitError(
            f"--vary {given!r} should be COLUMN or COLUMN=LOW:HIGH, such as age=18:65 or age=18:"
        ) from None
    if not low <= high:
        raise MisfitError(f"--vary {given!r} should give its lowest value first")
    if not column.is_number or column.numbers is None:
        raise MisfitError(f"--vary {given!r} gives a range, but that column does not hold numbers; name it alone")
    known = column.numbers[~np.isnan(column.numbers)]
    if not ((low <= known) & (known <= high)).any():
        held = f"; it has {known.min():g} to {known.max():g}" if len(known) else ""
        raise MisfitError(
            f"--vary {given!r}: a change takes values from the background, which has none in that range{held}"
        )
    return low, high


def joined_columns(members: list[list[int]], n_columns: int, background: Background) -> list[list[int]]:
    """The positions of the columns that change as one: each part's `members`, joined where they share a one-hot code.

    Fixed columns are among them, since they count toward how near two rows lie.
    """
    together = {position: [position] for position in range(n_columns)}
    for linked in [*members, *background.one_hot_codes]:
        if len(linked) > 1:
            joined = sorted({other for position in linked for other in together[position]})
            together |= dict.fromkeys(joined, joined)
    return [positions for position, positions in together.items() if positions[0] == position]


def feature_of(
    positions: list[int],
    parts: Array,
    own: Array,
    ranges: Mapping[int, Range],
    is_fixed: Array,
    background: Background,
) -> Feature:
    """The feature of some columns, given each one's part, the row's own coordinates, and whether each is fixed."""
    values = background.values(positions)
    differs = values.coordinates[values.rows] != own  # (values, columns)
    is_choice = differs.any(axis=1)
    follows = _following(positions, differs, ranges, background) & ~is_fixed
    for index, position in enumerate(positions):
        if position not in ranges:
            is_choice &= ~differs[:, index] | follows[:, index]
        elif ranges[position] != _ANY:
            low, high = ranges[position]
            numbers = np.asarray(background.columns[position].numbers)[values.rows]
            is_choice &= ~differs[:, index] | ((low <= numbers) & (numbers <= high))
    choice_of_value = np.append(np.where(is_choice, is_choice.cumsum() - 1, -1), -1)  # a row's -1 picks the last
    return Feature(
        parts=parts,
        is_category=values.is_category,
        own=own,
        coordinates=values.coordinates,
        choices=values.rows[is_choice],
        choice_of_reference=choice_of_value[values.value_of_row],
    )


def _following(positions: list[int], differs: Array, ranges: Mapping[int, Range], background: Background) -> Array:
    """(values, columns) where a column that may vary differs, the others of its one-hot code have to follow it."""
    follows = np.zeros_like(differs)
    may_vary = np.array([position in ranges for position in positions])
    for code in background.one_hot_codes:
        if code[0] in positions:
            in_code = np.isin(positions, code)
            follows[:, in_code] = differs[:, in_code & may_vary].any(axis=1, keepdims=True)
    return follows
