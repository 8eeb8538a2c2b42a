"""overlay.png for a table row: from the baseline to the prediction, one feature at a time."""

import numpy as np
from matplotlib.ticker import MaxNLocator

from rle_cli.plaintext import printable
from rle_cli.render.captions import TITLE_HEIGHT, draw_title
from rle_cli.render.lettering import text_width
from rle_cli.render.sheet import INK, MARGIN, MUTED, Sheet, colour
from rle_cli.results.record import Record
from rle_cli.results.wording import short_label, signed, strongest_parts

_MOST_BARS = 14
_ROW, _PLOT_WIDTH, _LABEL_ROOM = 0.3, 4.0, 1.0


def draw(record: Record) -> bytes:
    bars = _bars(record)
    levels = (record.baseline or 0) + np.cumsum([0, *(value for _, value, _ in bars)])
    low, span = levels.min(), np.ptp(levels)
    if not record.signal or span == 0:
        low, span = low - 0.5, span + 1
    left = MARGIN + max([text_width(label, 9) for label, _, _ in bars], default=0.5) + 0.35
    top, bottom = TITLE_HEIGHT + 0.25, TITLE_HEIGHT + 0.25 + _ROW * max(len(bars), 1)
    sheet = Sheet(left + _PLOT_WIDTH + _LABEL_ROOM + MARGIN, bottom + 0.85)
    draw_title(sheet, record)
    xs = left + (levels - low) / span * _PLOT_WIDTH
    for row, (label, value, error) in enumerate(bars):
        y, (start, end) = top + row * _ROW, xs[row : row + 2]
        sheet.text(left - 0.25, y + _ROW / 2, label, align="right")
        sheet.box(start, y + 0.04, end - start, _ROW - 0.08, colour(np.sign(value) * 0.7, 1))
        sheet.line([end, end], [y + 0.04, y + _ROW + 0.04], MUTED, 0.5)
        amount = signed(value) + (f" ± {signed(error)[1:]}" if error else "")
        sheet.text(max(start, end) + 0.06, y + _ROW / 2, amount, 8)
    sheet.line([xs[0]] * 2, [top - 0.05, top + 0.04], MUTED, 0.5)
    sheet.text(xs[0], top - 0.14, f"baseline {levels[0]:.4g}", 8.5, MUTED, align="center")
    sheet.text(xs[-1], bottom + 0.13, f"prediction {record.output:.4g}", 8.5, bold=True, align="center")
    unit = "the model's output" if record.scale == "raw" else f"{record.scale} of {short_label(record)}"
    draw_axis(sheet, left, bottom + 0.27, _PLOT_WIDTH, low, span, unit)
    return sheet.png()


def draw_axis(sheet: Sheet, x: float, y: float, width: float, low: float, span: float, unit: str) -> None:
    sheet.line([x, x + width], [y, y], INK)
    for tick in MaxNLocator(6).tick_values(low, low + span):
        if low <= tick <= low + span:
            at = x + (tick - low) / span * width
            sheet.line([at, at], [y, y + 0.04], INK)
            sheet.text(
                at, y + 0.13, f"{tick:.6g}".replace("-", "−") if abs(tick) > 1e-9 * span else "0", 8, align="center"
            )
    sheet.text(x + width / 2, y + 0.34, unit, 8.5, MUTED, align="center")


def _bars(record: Record) -> list[tuple[str, float, float]]:
    shown = strongest_parts(record, _MOST_BARS)
    cells, errors = (record.values or [""] * len(record.parts), record.stderr or [0] * len(record.parts))
    bars = [
        (f"{printable(record.parts[i], 26)} = {printable(_short(cells[i]), 18)}", record.attributions[i], errors[i])
        for i in shown
    ]
    if rest := len(record.parts) - len(shown):
        bars.append(
            (
                f"{rest} other feature{'s' * (rest > 1)}",
                sum(a for i, a in enumerate(record.attributions) if i not in shown),
                0,
            )
        )
    return bars


def _short(cell: str) -> str:
    try:
        return f"{float(cell):.4g}" if "." in cell and len(cell) > 7 and abs(float(cell)) < 1000 else cell
    except ValueError:
        return cell or "(empty)"
