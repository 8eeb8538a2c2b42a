"""Figures that suit any kind of field: bars for the parts, and a matrix for their pairs."""

import numpy as np
from matplotlib.axes import Axes

from rle_cli.plaintext import printable
from rle_cli.presentation.figures.artists import draw_on_axes
from rle_cli.presentation.figures.bars import add_named_rows, bar, names_edge
from rle_cli.presentation.figures.leading import only_leading_parts, share_drawn_text
from rle_cli.presentation.figures.matrices import MOST_LABELS, add_panels, pairs_panel, width_for
from rle_cli.presentation.figures.page import Page, Shape, Text, titled_page
from rle_cli.presentation.figures.scales import Axis, add_axis
from rle_cli.presentation.figures.style import MARGIN, MUTED, attribution_limit
from rle_cli.presentation.wording.checks import check_text, leading_checks
from rle_cli.presentation.wording.names import sentence
from rle_cli.presentation.wording.pairs import legend
from rle_cli.presentation.wording.prediction import unit_text
from rle_cli.results.explanation import Explanation
from rle_cli.results.result import Result

_MOST_BARS = 20  # more would not fit a screen
_MOST_SMALL_BARS = 6
_LEADING_PARTS = 24  # of a matrix in which not every part could be named
# In inches.
_ROW_HEIGHT = 0.25
_AXIS_WIDTH = 5.1
_SMALL_WIDTH = 2.2


def overlay(result: Result) -> Page:
    """A bar for each of the strongest parts, with its standard error."""
    explanation = result.explanation
    shown = _largest(explanation, _MOST_BARS)
    notes = [sentence(check_text(explanation, check)) for check in leading_checks(explanation)]
    if len(shown) < len(explanation.parts):
        notes.append(f"The {len(shown)} strongest of {len(explanation.parts)} parts.")
    names = [printable(explanation.parts[part], 30) for part in shown]
    axis = _axis(explanation, shown, names_edge(names), _AXIS_WIDTH)
    page = titled_page(explanation, axis.left + axis.width + MARGIN, *notes)
    page.extend(0.06)
    _draw_bars(page, axis, explanation, shown, add_named_rows(page, names, _ROW_HEIGHT))
    add_axis(page, axis, unit_text(explanation))
    return page


def relations(result: Result) -> Page:
    """The main matrix of pairs."""
    whole = result.explanation
    drawn = whole
    notes = [legend(whole)]
    if len(whole.parts) > MOST_LABELS:
        drawn = only_leading_parts(whole, _LEADING_PARTS)
        notes.append(share_drawn_text(drawn, whole))
    assert drawn.pairs.main
    panels = [pairs_panel(drawn, drawn.pairs.main)]
    page = titled_page(drawn, max(6.5, width_for(panels)), " ".join(notes))
    add_panels(page, panels, unit_text(drawn))
    return page


def sheet_cell(axes: Axes, result: Result) -> tuple[float, float]:
    """A few bars, with their names on them, as a sheet has no room beside them."""
    explanation = result.explanation
    shown = _largest(explanation, _MOST_SMALL_BARS)
    page = Page(_SMALL_WIDTH)
    middles = [page.extend(_ROW_HEIGHT) + _ROW_HEIGHT / 2 for _ in shown]
    _draw_bars(page, _axis(explanation, shown, 0, page.width), explanation, shown, middles)
    for part, middle in zip(shown, middles, strict=True):
        page.add(Text(0, middle, printable(explanation.parts[part], 16), 7))
    draw_on_axes(axes, page)
    return page.width, page.height


def _largest(explanation: Explanation, count: int) -> list[int]:
    return np.argsort(-np.abs(explanation.effects.attributions), kind="stable")[:count].tolist()


def _axis(explanation: Explanation, shown: list[int], left: float, width: float) -> Axis:
    largest_error = np.array(explanation.effects.errors)[shown].max()
    extent = 1.05 * (attribution_limit(explanation) + largest_error)
    return Axis(left, width, -extent, extent)


def _draw_bars(page: Page, axis: Axis, explanation: Explanation, shown: list[int], middles: list[float]) -> None:
    attributions = explanation.effects.attributions
    errors = explanation.effects.errors
    zero = axis.x(0)
    for part, middle in zip(shown, middles, strict=True):
        value = attributions[part]
        page.add(bar(zero, axis.x(value), middle, _ROW_HEIGHT))
        page.add(Shape([(axis.x(value - errors[part]), middle), (axis.x(value + errors[part]), middle)], MUTED, 1.5))
    page.add(Shape([(zero, middles[0] - _ROW_HEIGHT / 2), (zero, page.height)], MUTED, 0.6))
