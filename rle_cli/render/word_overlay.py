"""overlay.png for a text."""

from rle_cli.plaintext import printable
from rle_cli.render.captions import TITLE_HEIGHT, colour_limit, draw_title
from rle_cli.render.sheet import INK, MARGIN, MUTED, Sheet, colour, fitted, text_width
from rle_cli.results.record import Record
from rle_cli.results.wording import signed, unit_text

_WIDEST, _NARROWEST = 8.5, 5.5
_SIZE, _PADDING, _GAP = 12, 0.16, 0.05


def draw(record: Record) -> bytes:
    words = [
        fitted(printable(part, 160), _SIZE, _WIDEST - 2 * MARGIN - _PADDING)
        for part in record.parts
    ]
    values = [signed(value) for value in record.attributions]
    errors = [
        f"±{signed(error)[1:]}" if error else "" for error in record.stderr or [0] * len(words)
    ]
    line_height = 0.8 if any(errors) else 0.66
    places, x, y = [], MARGIN, TITLE_HEIGHT
    for word, value, error in zip(words, values, errors, strict=True):
        width = max(text_width(word, _SIZE) + _PADDING, 0.068 * max(len(value), len(error)))
        if x + width > _WIDEST - MARGIN and x > MARGIN:
            x, y = MARGIN, y + line_height
        places.append((x, y, width))
        x += width + _GAP
    sheet = Sheet(
        max(_NARROWEST, *(x + width + MARGIN for x, _, width in places)), y + line_height + 0.7
    )
    limit = colour_limit(record, record.attributions, record.stderr)
    draw_title(sheet, record)
    for part, (left, top, width) in enumerate(places):
        attribution, middle = record.attributions[part], left + width / 2
        sheet.box(left, top, width, 0.34, colour(attribution, limit))
        sheet.text(
            middle,
            top + 0.23,
            words[part],
            _SIZE,
            "white" if abs(attribution) > 0.6 * limit else INK,
            ha="center",
            va="baseline",
        )
        sheet.text(middle, top + 0.45, values[part], 7.5, ha="center")
        sheet.text(middle, top + 0.59, errors[part], 7, MUTED, ha="center")
    sheet.colour_bar(sheet.width / 2 - 1.6, y + line_height + 0.05, 3.2, limit, unit_text(record))
    return sheet.png()
