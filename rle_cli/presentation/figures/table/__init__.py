"""A table row's figures."""

import numpy as np
from matplotlib.figure import Figure

from rle_cli.plaintext import printable
from rle_cli.render.matrices import draw_matrix, legend, matrix_size
from rle_cli.render.style import MUTED, colour, text_width, titled_figure
from rle_cli.results.numbers import amount, with_error
from rle_cli.results.record import Record
from rle_cli.results.result import Result
from rle_cli.results.summary import check_text, sentence
from rle_cli.results.wording import scale_text, strongest_parts

_MOST_BARS = 14


def overlay(result: Result) -> Figure:
    """A waterfall: from the baseline to the prediction, one feature at a time."""
    record = result.record
    names, values, errors = zip(*_bars(record), strict=True)
    levels = (record.baseline or 0) + np.cumsum([0, *values])
    notes = [sentence(check_text(record, check)) for check in record.checks if check.edit == "remove"]
    figure = titled_figure(record, 5.6 + max(text_width(name, 8.5) for name in names), 0.3 * len(names) + 1.2, *notes)
    axes, rows = figure.subplots(), np.arange(len(names))
    axes.barh(rows, values, 0.72, levels[:-1], color=colour(np.sign(values) * 0.7, 1), tick_label=names)
    axes.vlines(levels[1:], rows - 0.36, rows + 0.64, MUTED, linewidth=0.5)
    for row, (value, error) in enumerate(zip(values, errors, strict=True)):
        axes.text(levels[row : row + 2].max(), row, f"  {with_error(value, error)}", size=8, va="center")
    axes.text(levels[0], -0.75, f"baseline {amount(levels[0])}", color=MUTED, ha="center")
    axes.text(
        levels[-1], len(names) - 0.25, f"prediction {amount(record.output)}", weight="bold", ha="center", va="top"
    )
    room = 0.13 * np.ptp(levels) if record.signal and np.ptp(levels) else 0.5
    axes.set(
        xlim=(levels.min() - room, levels.max() + 2 * room), ylim=(len(names) + 0.4, -1.2), xlabel=scale_text(record)
    )
    axes.tick_params(left=False)
    axes.spines.left.set_visible(False)
    return figure


def relations(result: Result) -> Figure:
    """Columns have no order, so only their matrix is drawn."""
    record, side = result.record, matrix_size(result.record)
    figure = titled_figure(record, max(6.5, side + 0.2), side + 0.9, legend(record))
    matrix, bar = figure.subplots(2, height_ratios=[side, 0.15])
    draw_matrix(matrix, bar, record, str(record.relation))
    return figure


def _bars(record: Record) -> list[tuple[str, float, float]]:
    n, shown = len(record.parts), strongest_parts(record, _MOST_BARS)
    cells, errors = record.values or [""] * n, record.stderr or [0] * n
    names = [
        f"{printable(name, 26)} = {printable(_short(cell), 18)}" for name, cell in zip(record.parts, cells, strict=True)
    ]
    rest = [value for part, value in enumerate(record.attributions) if part not in shown]
    others = [(f"{len(rest)} other feature{'s' * (len(rest) > 1)}", sum(rest), 0.0)] if rest else []
    return [(names[part], record.attributions[part], errors[part]) for part in shown] + others


def _short(cell: str) -> str:
    try:
        return f"{float(cell):.4g}" if "." in cell and len(cell) > 7 and abs(float(cell)) < 1000 else cell or "(empty)"
    except ValueError:
        return cell
