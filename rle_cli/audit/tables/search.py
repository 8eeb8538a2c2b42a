"""Looking for suspects in tables. Shapes use v for a column's levels and k for directions.

A few rows get each column's values in turn, over its whole range. The mean curve of their scores, which is the partial
dependence (Friedman, 2001), shows which values push which way.
"""

import itertools
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from rle_cli.audit.cues import Donor, Pair
from rle_cli.audit.experiment import Experiment
from rle_cli.audit.screening import Candidate, Screen
from rle_cli.audit.suspects import Suspect
from rle_cli.audit.tables.cues import Column, Values, cells_text, position
from rle_cli.audit.tables.editor import Cells, Row, plain
from rle_cli.audit.verdicts import NEGLIGIBLE_EFFECT
from rle_cli.core import Array
from rle_cli.results.findings import FindingKind

_ROWS_READ = 1000  # beside the background, for the columns' values
_QUANTILES = np.linspace(0, 1, 21)
_CATEGORIES = 50  # the commonest; a gate tries all
_FEWEST_FOR_A_RANGE = 3  # distinct numbers; two are categories
_SCREENING_CALLS = 20_000  # as many as one explanation of a row takes
_SCREENING_ROWS = (4, 12)  # at least, and at most
_RANGE_SHARE = 0.3  # of the largest effect, which the other values of a range must have
_MINORITY = 1 / 3  # of a column's levels; a wider range is the column's own trend
_AS_USUAL = 1.05  # levels within this factor of the least distance are equally usual
_MOST_NAMED = 3  # categories in one finding
_COLUMNS_FOR_PAIRS = 5
_PAIR_TRIALS = 6
_SUSPECTS = 20  # about as many findings as anyone reads
_PLACES: dict[FindingKind, int] = {"pair": 3}


class _Levels(NamedTuple):
    """The values at which a column is tried."""

    column: Column
    ordered: list[Cells]  # numbers or dates, rising
    others: list[Cells]  # categories, the commonest first; and an empty cell
    weights: list[float]  # how many rows each of `values` stands for
    usual: int = 0  # the index of the value that the others are set against

    @property
    def values(self) -> list[Cells]:
        return self.ordered + self.others

    def with_usual(self, curves: Array) -> "_Levels":
        """From the (v, k) mean scores: the level whose effect is most like the others', as a weighted median is.

        Of several, it is the column's own median or commonest value. That may also be the very one that matters.
        """
        distances = np.array([self.weights @ np.abs(curves - curve).sum(axis=1) for curve in curves])
        nearest = np.flatnonzero(distances <= _AS_USUAL * distances.min())
        return self._replace(usual=int(nearest[np.abs(nearest - len(self.ordered) // 2).argmin()]))


def columns_of(row: Row) -> list[Column]:
    """Those that may be edited, with each --group as one."""
    parts = row.untouched.parts
    return [Column(name, tuple(parts.columns_of([name]))) for name in parts.names]


def known_values(experiment: Experiment, columns: list[Column]) -> list[list[Cells]]:
    """For each column, its cells in the background and in a sample of the inputs."""
    background = experiment.content(0).untouched.parts.original.background
    by_name = {name: list(map(plain, column)) for name, column in background.items()}
    values = [list(zip(*(by_name[name] for name in column.columns), strict=True)) for column in columns]
    sample = experiment.survey.numbers[:_ROWS_READ]
    for _, cells in experiment.read(lambda row: [row.cells(column.columns) for column in columns], sample):
        for own, cell in zip(values, cells, strict=True):
            own.append(cell)
    return values


def search(screen: Screen) -> list[Suspect]:
    """The suspects to test."""
    experiment = screen.experiment
    survey = screen.survey
    columns = columns_of(experiment.content(0))
    most_categories = None if screen.is_thorough else _CATEGORIES
    by_column = zip(columns, known_values(experiment, columns), strict=True)
    levels = [_levels(column, values, most_categories) for column, values in by_column]
    levels = [one for one in levels if len(set(map(cells_text, one.values))) > 1]
    screen.scope["column"] = "each column, over the range of the inputs and the background"
    screen.scope["value"] = "the values or ranges that do it"
    screen.scope["pair"] = "pairs of the strongest columns"
    if not levels:
        return []

    count = int(np.clip(_SCREENING_CALLS // sum(len(one.values) for one in levels), *_SCREENING_ROWS))
    rows = survey.numbers[: min(count, max(len(survey.inputs) // 3, 1))]
    measured = dict(experiment.measure(dict.fromkeys(rows, partial(_at_each_level, levels)), "Screening the columns"))
    if not measured:
        return []
    scores = np.array([scored.scores for scored in measured.values()])  # (rows, all levels, k)
    suspects = []
    strengths = {}
    ends = np.cumsum([len(one.values) for one in levels])
    for one, own in zip(levels, np.split(scores, ends[:-1], axis=1), strict=True):
        suspect = _suspect(screen, one.with_usual(own.mean(axis=0) / survey.units), own, list(measured))
        screen.note(suspect)
        suspects.append(suspect)
        # A column that matters only together with another has a flat mean curve, but no flat rows.
        strengths[suspect] = float((np.ptp(own, axis=1) / survey.units).max(axis=1).mean())
    screen.counts["column"] = len(levels)
    screen.counts["value"] = sum(len(one.values) for one in levels)

    strongest = sorted((one for one in suspects if strengths[one] > NEGLIGIBLE_EFFECT), key=lambda one: -strengths[one])
    pairs = screen.run(_pair_candidates(strongest[:_COLUMNS_FOR_PAIRS]))
    singles = [suspect for suspect in suspects if suspect.size > NEGLIGIBLE_EFFECT]
    return screen.choose(singles + pairs, _PLACES, _SUSPECTS)


def _levels(column: Column, values: list[Cells], most_categories: int | None) -> _Levels:
    placed = [cells for cells in values if position(cells[0]) is not None]
    placed.sort(key=lambda cells: position(cells[0]) or 0.0)
    is_ordered = len(column.columns) == 1 and len({cells[0] for cells in placed}) >= _FEWEST_FOR_A_RANGE
    ordered = []
    if is_ordered:
        ranks = np.round(_QUANTILES * (len(placed) - 1)).astype(int)
        # A value that fills several quantiles is listed as often, so that the middle one is the median.
        ordered = [placed[rank] for rank in ranks]
        values = [cells for cells in values if position(cells[0]) is None]
    by_text = {cells_text(cells): cells for cells in values}
    counts = Counter(map(cells_text, values))
    commonest = sorted(counts, key=lambda text: (-counts[text], text))[:most_categories]
    weights = [len(placed) / len(_QUANTILES)] * len(ordered) + [counts[text] for text in commonest]
    return _Levels(column, ordered, [by_text[text] for text in commonest], weights)


def _at_each_level(levels: list[_Levels], row: Row) -> Iterator[Row]:
    for one in levels:
        for cells in one.values:
            yield row.with_cells(one.column.columns, cells)


def _suspect(screen: Screen, levels: _Levels, scores: Array, rows: list[int]) -> Suspect:
    """From the (rows, v, k) scores at each level."""
    survey = screen.survey
    effects = scores - scores[:, [levels.usual]]
    curves = np.where(survey.scorer.searched, effects.mean(axis=0) / survey.units, -np.inf)
    curves[[cells == levels.values[levels.usual] for cells in levels.values]] = -np.inf
    peak, direction = map(int, np.unravel_index(curves.argmax(), curves.shape))
    curve = effects[:, :, direction].mean(axis=0)
    is_strong = curve >= _RANGE_SHARE * curve[peak] if curve[peak] > 0 else np.arange(len(curve)) == peak
    if peak < len(levels.ordered):
        chosen = _run_around(peak, is_strong[: len(levels.ordered)])
        cue = _range(levels, chosen, curve)
    else:
        strong = [level for level in np.argsort(-curve, kind="stable").tolist() if is_strong[level]]
        chosen = [level for level in strong if level >= len(levels.ordered)][:_MOST_NAMED]
        cue = _categories(levels, chosen)
    donors = [Donor(levels.values[level]) for level in chosen]
    size = float(curve[chosen].mean() / survey.units[direction])
    return Suspect(cue, direction, [], donors, rows, size, peak=float(np.ptp(effects[:, :, direction], axis=1).max()))


def _run_around(peak: int, is_strong: Array) -> list[int]:
    """The unbroken run of strong levels in which the peak lies."""
    first = peak
    while first > 0 and is_strong[first - 1]:
        first -= 1
    last = peak
    while last + 1 < len(is_strong) and is_strong[last + 1]:
        last += 1
    return list(range(first, last + 1))


def _range(levels: _Levels, run: list[int], curve: Array) -> Values:
    """Its ends are levels that were tried. The true edge lies between an end and the next level."""
    column = levels.column
    lowest = levels.ordered[run[0]]
    highest = levels.ordered[run[-1]]
    low = None if run[0] == 0 else position(lowest[0])
    high = None if run[-1] == len(levels.ordered) - 1 else position(highest[0])
    if low is None:
        text, name = f"{cells_text(highest)} or less", f"{column.name} ≤ {cells_text(highest)}"
    elif high is None:
        text, name = f"{cells_text(lowest)} or more", f"{column.name} ≥ {cells_text(lowest)}"
    elif low == high:
        text, name = cells_text(lowest), f"{column.name} = {cells_text(lowest)}"
    else:
        text = f"{cells_text(lowest)} to {cells_text(highest)}"
        name = f"{column.name} from {text}"
    rest = np.delete(curve[: len(levels.ordered)], run)
    stands_alone = len(run) < _MINORITY * len(levels.ordered) and np.ptp(rest) < _RANGE_SHARE * curve[run].max()
    usual = levels.values[levels.usual]
    return Values(name if stands_alone else column.name, column.columns, column.name, text, usual, (low, high))


def _categories(levels: _Levels, chosen: list[int]) -> Values:
    column = levels.column
    texts = tuple(cells_text(levels.values[level]) for level in chosen)
    text = " or ".join(texts)
    # Of two values, one says as much as the other, so that is the column itself.
    name = column.name if len(levels.values) == 2 else f"{column.name} = {text}"
    return Values(name, column.columns, column.name, text, levels.values[levels.usual], categories=texts)


def _pair_candidates(strongest: list[Suspect]) -> list[Candidate]:
    """Few rows have both values, so a pair is screened by putting it in."""
    candidates = []
    for first, second in itertools.combinations(sorted(strongest, key=lambda one: one.cue.name), 2):
        donors = [Donor((one.value, other.value)) for one, other in zip(first.donors, itertools.cycle(second.donors))]
        candidates.append(Candidate(Pair(first.cue, second.cue), [], donors, _PAIR_TRIALS))
    return candidates
