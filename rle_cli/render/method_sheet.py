"""One row for each input and one column for each method."""

from rle_cli.plaintext import printable
from rle_cli.render.captions import colour_limit
from rle_cli.render.image_overlay import heat_limit, tinted
from rle_cli.render.lettering import fitted, text_width
from rle_cli.render.sheet import MARGIN, MUTED, Sheet, colour
from rle_cli.render.word_overlay import draw_word, flow
from rle_cli.results.record import Record
from rle_cli.results.result import Result
from rle_cli.results.wording import prediction_text

_PICTURE, _TEXT, _GAP = 1.4, 2.2, 0.15
_SIZE, _LINE = 8, 0.22
_CAPTION = 0.25


def draw_sheet(rows: list[list[tuple[Result, float]]]) -> bytes:
    """Each cell is a result and its IROF. Each has a colour scale of its own, as units differ."""
    is_text = rows[0][0][0].picture is None
    width = _TEXT if is_text else _PICTURE
    headings = ["input"] * (not is_text) + [result.record.method for result, _ in rows[0]]
    lefts = [MARGIN + column * (width + _GAP) for column in range(len(headings))]
    heights = [_height(row[0][0]) + 2 * _CAPTION for row in rows]
    sheet = Sheet(max(lefts[-1] + width + MARGIN, 4), 0.5 + sum(heights) + 0.4)
    for left, heading in zip(lefts, headings, strict=True):
        sheet.text(left + width / 2, 0.3, heading, 10, bold=True, align="center")
    top = 0.5
    for row, height in zip(rows, heights, strict=True):
        first = row[0][0]
        sheet.line([MARGIN, sheet.width - MARGIN], [top, top])
        sheet.text(MARGIN, top + 0.13, prediction_text(first.record), _SIZE, bold=True)
        if first.picture is not None:
            sheet.picture(MARGIN, top + _CAPTION, width, first.picture)
        for left, (result, irof) in zip(lefts[-len(row) :], row, strict=True):
            _draw_cell(sheet, left, top + _CAPTION, result)
            sheet.text(left, top + height - 0.14, f"IROF {irof:.2f}", 7, MUTED)
        top += height
    sheet.cells(MARGIN, top + 0.13, 0.6, 0.1, colour([[-1, -0.5, 0, 0.5, 1]], 1))
    sheet.text(MARGIN + 0.7, top + 0.18, "against … for the class, scaled in each cell", 8, MUTED)
    return sheet.png()


def _words(record: Record) -> list[tuple[str, tuple[float, int, float]]]:
    words = [fitted(printable(part, 60), _SIZE, _TEXT - 0.06) for part in record.parts]
    return list(zip(words, flow([text_width(word, _SIZE) + 0.06 for word in words], _TEXT, 0.02), strict=True))


def _height(result: Result) -> float:
    if result.picture is None:
        return (_words(result.record)[-1][1][1] + 1) * _LINE
    return _PICTURE * len(result.picture) / result.picture.shape[1]


def _draw_cell(sheet: Sheet, left: float, top: float, result: Result) -> None:
    record = result.record
    if result.picture is not None and result.heatmap is not None:
        sheet.picture(left, top, _PICTURE, tinted(result.picture, result.heatmap, heat_limit(record, result.heatmap)))
        return
    limit = colour_limit(record, record.attributions, record.stderr)
    for (word, (x, line, width)), attribution in zip(_words(record), record.attributions, strict=True):
        draw_word(sheet, left + x, top + line * _LINE, width, _LINE - 0.03, word, _SIZE, attribution / limit)
