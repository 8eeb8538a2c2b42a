"""Causes in tables: a column, or one of its values."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd

from rle_cli.core import Array
from rle_cli.diff.evidence import Evidence, Feature
from rle_cli.diff.shifts import Comparison, Shift

_MOST_VALUES = 12  # a column with more numbers than this is cut into ranges
_RANGES = 5
_FEWEST_ROWS = 3  # with one value; a tree's threshold that has moved a little changes one or two rows much
# Columns whose ranks correlate so are near-copies. A model may take either, and a new seed is enough to swap them.
_COPY_CORRELATION = 0.8
_FEWEST_ROWS_FOR_COPIES = 10  # with fewer, unrelated columns reach that by chance
_SWAPPED_SHARE = 0.5  # of a column's change; where its near-copies make up for more, it has only taken their place
_TELLING_SHARE = 0.7  # a value that holds this share of its column's squared change is named in the column's place


def column_causes(comparison: Comparison) -> list[Shift]:
    """Whole columns first. Among the others, a value may still have gained or lost an effect of its own."""
    columns = _column_features(comparison.inputs)
    values = {column.name: _value_features(column, comparison.inputs) for column in columns}
    whole = [_most_telling(shift, values.pop(shift.feature.name), comparison) for shift in comparison.causes(columns)]
    partial = comparison.causes([value for found in values.values() for value in found])
    if not whole and not partial:
        return []
    numbers = {column.name: pd.to_numeric(_cells(column, comparison.inputs), errors="coerce") for column in columns}
    ranks = pd.DataFrame(numbers).rank()
    return [
        shift
        for shift in whole + partial
        if not _is_swap(shift, _near_copies(shift.feature.name, columns, ranks), comparison)
    ]


def _most_telling(shift: Shift, values: list[Feature], comparison: Comparison) -> Shift:
    def squared_change(feature: Feature) -> float:
        return float(np.sum(_changes(feature, list(feature.places), comparison) ** 2))

    best = max(values, key=squared_change, default=None)
    if best is None or squared_change(best) < _TELLING_SHARE * squared_change(shift.feature):
        return shift
    return max(comparison.shifts(best), key=comparison.yardstick.size)


def _is_swap(shift: Shift, copies: list[Feature], comparison: Comparison) -> bool:
    """Whether its near-copies have lost what it has gained, or the reverse: by the slope of their change on its own."""
    own = _changes(shift.feature, shift.inputs, comparison)
    theirs = np.zeros_like(own)
    for copy in copies:
        if copy.places.keys() >= set(shift.inputs):
            theirs += _changes(copy, shift.inputs, comparison)
    return bool(-theirs @ own > _SWAPPED_SHARE * (own @ own))


def _changes(feature: Feature, numbers: list[int], comparison: Comparison) -> Array:
    """(rows,) in the common unit of the two models."""
    olds, news, _ = comparison.effects(feature, numbers)
    return news - comparison.yardstick.gain * olds


def _column_features(rows: Mapping[int, Evidence]) -> list[Feature]:
    """Each column, in all the rows that have it."""
    places: dict[str, dict[int, list[int]]] = defaultdict(dict)
    for number, evidence in rows.items():
        for part, name in enumerate(evidence.parts):
            places[name][number] = [part]
    return [Feature("column", name, found) for name, found in places.items()]


def _value_features(column: Feature, rows: Mapping[int, Evidence]) -> list[Feature]:
    """A column's rows in groups: by value, or by ranges that hold about as many rows each."""
    cells = _cells(column, rows)
    numbers = pd.to_numeric(cells, errors="coerce")
    groups = cells
    if numbers.nunique() > _MOST_VALUES:
        ranges = np.ceil(_RANGES * numbers.rank(pct=True))
        groups = ranges.astype(object).where(numbers.notna(), cells)
    features = []
    for _, members in cells.groupby(groups, sort=False):
        if not _FEWEST_ROWS <= len(members) < len(cells):
            continue
        condition = members.iloc[0] or "empty"
        if members.nunique() > 1:
            own = numbers[members.index]
            condition = f"{cells[own.idxmin()]} to {cells[own.idxmax()]}"
        places = {number: column.places[number] for number in members.index}
        features.append(Feature("value", column.name, places, condition))
    return features


def _near_copies(name: str, columns: list[Feature], ranks: pd.DataFrame) -> list[Feature]:
    """The other columns whose numbers rise or fall with that one's, from the (rows, columns) ranks of all."""
    copies = []
    for column in columns:
        with np.errstate(invalid="ignore", divide="ignore"):  # a constant column has no correlation
            correlation = ranks[name].corr(ranks[column.name], min_periods=_FEWEST_ROWS_FOR_COPIES)
        if column.name != name and abs(correlation) > _COPY_CORRELATION:
            copies.append(column)
    return copies


def _cells(column: Feature, rows: Mapping[int, Evidence]) -> pd.Series:
    """Its text in each row, by the row's number."""
    cells = {number: (rows[number].values or [])[part] for number, (part,) in column.places.items()}
    return pd.Series(cells, dtype=object)
