"""A table row's figures. Columns have no order, so their pairs get the plain matrix."""

from typing import NamedTuple

import numpy as np

from rle_cli.plaintext import printable
from rle_cli.presentation.figures.bars import THICKNESS, add_named_rows, bar, names_edge
from rle_cli.presentation.figures.fonts import text_width
from rle_cli.presentation.figures.page import Colour, Page, Shape, Text, titled_page
from rle_cli.presentation.figures.registry import FIGURES, Figures
from rle_cli.presentation.figures.scales import Axis, add_axis, within_margins
from rle_cli.presentation.figures.style import INK, MARGIN, MUTED, TEXT_SIZE, without_rounding
from rle_cli.presentation.wording.checks import check_text, leading_checks
from rle_cli.presentation.wording.names import sentence
from rle_cli.presentation.wording.numbers import amount, counted, with_error
from rle_cli.presentation.wording.prediction import is_amount, scale_text
from rle_cli.presentation.wording.quoting import cell_text
from rle_cli.results.explanation import Explanation
from rle_cli.results.result import Result

_MOST_BARS = 14  # the other features share one more
_CAPTION_SIZE = 8  # in points
# In inches.
_ROW_HEIGHT = 0.27
_AXIS_WIDTH = 5.1
_ROOM_BEFORE_BARS = 0.45
_CAPTION_GAP = 0.07


class _Step(NamedTuple):
    name: str
    value: float
    caption: str  # the value, with its error


def overlay(result: Result) -> Page:
    """A waterfall: from the baseline to the prediction, one feature at a time."""
    explanation = result.explanation
    steps = _steps(explanation)
    names = [step.name for step in steps]
    sums = (explanation.effects.baseline or 0) + np.cumsum([0, *(step.value for step in steps)])
    levels = without_rounding(explanation, sums)  # where each bar starts, and the last ends
    axis = _axis(explanation, steps, levels)
    page = titled_page(explanation, axis.left + axis.width + MARGIN, *_notes(explanation))

    _add_level(page, axis.x(levels[0]), f"baseline {amount(levels[0])}", MUTED, "normal")
    middles = add_named_rows(page, names, _ROW_HEIGHT)
    half_bar = THICKNESS * _ROW_HEIGHT / 2
    for row, (step, middle) in enumerate(zip(steps, middles, strict=True)):
        start = axis.x(levels[row])
        end = axis.x(levels[row + 1])
        page.add(bar(start, end, middle, _ROW_HEIGHT))
        page.add(Shape([(end, middle - half_bar), (end, middle + _ROW_HEIGHT - half_bar)], MUTED, 0.5))  # to the next
        page.add(Text(max(start, end) + _CAPTION_GAP, middle, step.caption, _CAPTION_SIZE))
    (output,) = without_rounding(explanation, [explanation.prediction.output])
    _add_level(page, axis.x(levels[-1]), f"prediction {amount(output)}", INK, "bold")
    add_axis(page, axis, scale_text(explanation))
    return page


def _notes(explanation: Explanation) -> list[str]:
    """What would change the answer: the best way, or for an amount one way up and one down."""
    checks = [check for check in leading_checks(explanation) if check.edit != "keep"]
    if not is_amount(explanation):
        checks = checks[:1]
    return [sentence(check_text(explanation, check)) for check in checks]


def _axis(explanation: Explanation, steps: list[_Step], levels: list[float]) -> Axis:
    """Over all the levels, with room for a caption after the highest."""
    low = min(levels)
    high = max(levels)
    if not explanation.quality.signal or low == high:
        padding = max(0.5, 1e-6 * abs(high))  # so that noise is not stretched to fill the axis
        low -= padding
        high += padding
    room_after = max(text_width(step.caption, _CAPTION_SIZE) for step in steps) + _CAPTION_GAP
    per_inch = (high - low) / (_AXIS_WIDTH - _ROOM_BEFORE_BARS - room_after)
    left = names_edge([step.name for step in steps])
    return Axis(left, _AXIS_WIDTH, low - _ROOM_BEFORE_BARS * per_inch, high + room_after * per_inch)


def _add_level(page: Page, x: float, text: str, ink: Colour, weight: str) -> None:
    """A row of its own for the baseline or the prediction."""
    middle = page.extend(_ROW_HEIGHT) + _ROW_HEIGHT / 2
    centre = within_margins(page, x, text_width(text, TEXT_SIZE, weight))
    page.add(Text(centre, middle, text, TEXT_SIZE, ink, "center", weight))


def _steps(explanation: Explanation) -> list[_Step]:
    attributions = without_rounding(explanation, explanation.effects.attributions)
    errors = without_rounding(explanation, explanation.effects.errors)
    shown = explanation.strongest_parts(_MOST_BARS)
    steps = []
    for part in shown:
        caption = with_error(attributions[part], errors[part])
        steps.append(_Step(_step_name(explanation, part), attributions[part], caption))
    others = [value for part, value in enumerate(attributions) if part not in shown]
    if others:
        (rest,) = without_rounding(explanation, [sum(others)])
        noun = "other feature" if shown else "feature"
        steps.append(_Step(counted(len(others), noun), rest, with_error(rest, None)))
    return steps


def _step_name(explanation: Explanation, part: int) -> str:
    cell = explanation.row.values[part] if explanation.row else ""
    return f"{printable(explanation.parts[part], 26)} = {printable(cell_text(cell), 18)}"


FIGURES.add("tabular", Figures(overlay))
