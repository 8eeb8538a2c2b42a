"""A table row's figures. Columns have no order, so their pairs get the plain matrix."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from rle_cli.plaintext import printable
from rle_cli.presentation.figures.registry import FIGURES, Figures
from rle_cli.presentation.figures.style import MUTED, colour, text_width, titled_figure
from rle_cli.presentation.wording.checks import check_text
from rle_cli.presentation.wording.names import sentence
from rle_cli.presentation.wording.numbers import amount, counted, with_error
from rle_cli.presentation.wording.prediction import scale_text
from rle_cli.results.explanation import Explanation
from rle_cli.results.result import Result

_MOST_BARS = 14  # the other features share one more
_THICKNESS = 0.72  # of a bar, where rows are 1 apart


class _Bar(NamedTuple):
    name: str
    value: float
    stderr: float


def overlay(result: Result) -> Figure:
    """A waterfall: from the baseline to the prediction, one feature at a time."""
    explanation = result.explanation
    bars = _bars(explanation)
    names = [bar.name for bar in bars]
    values = [bar.value for bar in bars]
    levels = (explanation.effects.baseline or 0) + np.cumsum([0, *values])  # where each bar starts, and the last ends
    notes = [sentence(check_text(explanation, check)) for check in explanation.checks if check.edit == "remove"]
    width = 5.6 + max(text_width(name, 8.5) for name in names)
    figure = titled_figure(explanation, width, 0.3 * len(bars) + 1.2, *notes)

    axes = figure.subplots()
    rows = np.arange(len(bars))
    axes.barh(rows, values, _THICKNESS, levels[:-1], color=colour(np.sign(values) * 0.7, 1), tick_label=names)
    axes.vlines(levels[1:], rows - 0.36, rows + 0.64, MUTED, linewidth=0.5)  # from each bar's end to the next bar
    for row, bar in enumerate(bars):
        right_end = max(levels[row], levels[row + 1])
        axes.text(right_end, row, f"  {with_error(bar.value, bar.stderr)}", size=8, va="center")
    axes.text(levels[0], -0.75, f"baseline {amount(levels[0])}", color=MUTED, ha="center")
    prediction = f"prediction {amount(explanation.prediction.output)}"
    axes.text(levels[-1], len(bars) - 0.25, prediction, weight="bold", ha="center", va="top")

    room = 0.5  # so that noise is not stretched to fill the axis
    if explanation.quality.signal and np.ptp(levels):
        room = 0.13 * np.ptp(levels)
    axes.set_xlim(levels.min() - room, levels.max() + 2 * room)
    axes.set_ylim(len(bars) + 0.4, -1.2)
    axes.set_xlabel(scale_text(explanation))
    axes.tick_params(left=False)
    axes.spines.left.set_visible(False)
    return figure


def _bars(explanation: Explanation) -> list[_Bar]:
    effects = explanation.effects
    shown = explanation.strongest_parts(_MOST_BARS)
    bars = [_Bar(_bar_name(explanation, part), effects.attributions[part], effects.errors[part]) for part in shown]
    others = [value for part, value in enumerate(effects.attributions) if part not in shown]
    if others:
        bars.append(_Bar(counted(len(others), "other feature"), sum(others), 0.0))
    return bars


def _bar_name(explanation: Explanation, part: int) -> str:
    cell = explanation.row.values[part] if explanation.row else ""
    return f"{printable(explanation.parts[part], 26)} = {printable(_shortened(cell), 18)}"


def _shortened(cell: str) -> str:
    """A long fraction to four digits, and any other cell as it is."""
    try:
        number = float(cell)
    except ValueError:
        return cell or "(empty)"
    if "." in cell and len(cell) > 7 and abs(number) < 1000:
        return f"{number:.4g}"
    return cell


FIGURES.add("tabular", Figures(overlay))
