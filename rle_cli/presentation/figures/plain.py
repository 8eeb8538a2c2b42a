"""Figures that suit any kind of field: bars for the parts, and a matrix for their pairs."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rle_cli.plaintext import printable
from rle_cli.presentation.figures.matrices import draw_matrix, matrix_size
from rle_cli.presentation.figures.style import MUTED, attribution_limit, colour, text_width, titled_figure
from rle_cli.presentation.wording.checks import check_text
from rle_cli.presentation.wording.names import sentence
from rle_cli.presentation.wording.pairs import legend
from rle_cli.presentation.wording.prediction import unit_text
from rle_cli.results.explanation import Explanation
from rle_cli.results.result import Result

_MOST_BARS = 20  # more would not fit a screen
_MOST_SMALL_BARS = 6
_BAR_HEIGHT = 0.25  # in inches


def overlay(result: Result) -> Figure:
    """A bar for each of the strongest parts, with its standard error."""
    explanation = result.explanation
    shown = _largest(explanation, _MOST_BARS)
    notes = [sentence(check_text(explanation, check)) for check in explanation.checks]
    if len(shown) < len(explanation.parts):
        notes.append(f"The {len(shown)} strongest of {len(explanation.parts)} parts.")
    names = [printable(explanation.parts[part], 30) for part in shown]
    width = 5.6 + max(text_width(name, 8.5) for name in names)
    figure = titled_figure(explanation, width, _BAR_HEIGHT * len(shown) + 0.8, *notes)
    axes = figure.subplots()
    _draw_bars(axes, explanation, shown)
    axes.set_yticks(range(len(shown)), names)
    axes.set_xlabel(unit_text(explanation))
    axes.tick_params(left=False)
    axes.spines.left.set_visible(False)
    return figure


def relations(result: Result) -> Figure:
    """The main matrix of pairs."""
    explanation = result.explanation
    assert explanation.pairs.main
    side = matrix_size(explanation)
    figure = titled_figure(explanation, max(6.5, side + 0.2), side + 0.9, legend(explanation))
    matrix, bar = figure.subplots(2, height_ratios=[side, 0.15])
    draw_matrix(matrix, bar, explanation, explanation.pairs.main)
    return figure


def sheet_cell(axes: Axes, result: Result) -> tuple[float, float]:
    """A few bars, with their names on them, as a sheet's axes have no ticks."""
    explanation = result.explanation
    shown = _largest(explanation, _MOST_SMALL_BARS)
    _draw_bars(axes, explanation, shown)
    for row, part in enumerate(shown):
        axes.text(axes.get_xlim()[0], row, printable(explanation.parts[part], 16), size=7, va="center")
    return 2.2, _BAR_HEIGHT * len(shown)


def _largest(explanation: Explanation, count: int) -> list[int]:
    return np.argsort(-np.abs(explanation.effects.attributions), kind="stable")[:count].tolist()


def _draw_bars(axes: Axes, explanation: Explanation, shown: list[int]) -> None:
    effects = explanation.effects
    values = np.array(effects.attributions)[shown]
    errors = np.array(effects.errors)[shown]
    limit = attribution_limit(explanation)
    axes.barh(range(len(shown)), values, 0.72, xerr=errors, color=colour(0.7 * np.sign(values), 1), ecolor=MUTED)
    axes.axvline(0, color=MUTED, linewidth=0.6)
    extent = 1.05 * (limit + errors.max())
    axes.set(xlim=(-extent, extent), ylim=(len(shown) - 0.5, -0.5))
