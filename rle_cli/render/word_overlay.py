"""overlay.png for a text."""

from rle_cli.plaintext import printable
from rle_cli.render.captions import TITLE_HEIGHT, colour_limit, draw_title
from rle_cli.render.lettering import fitted, text_width
from rle_cli.render.sheet import INK, MARGIN, MUTED, Sheet, colour
from rle_cli.results.record import Record
from rle_cli.results.wording import signed, unit_text

_WIDEST, _NARROWEST = 8.5, 5.5
_SIZE, _PADDING, _GAP = 12, 0.16, 0.05


def draw(record: Record) -> bytes:
    words = [fitted(printable(part, 160), _SIZE, _WIDEST - 2 * MARGIN - _PADDING) for part in record.parts]
    values = [signed(value) for value in record.attributions]
    errors = [f"±{signed(error)[1:]}" if error else "" for error in record.stderr or [0] * len(words)]
    line_height = 0.8 if any(errors) else 0.66
    widths = [
        max(text_width(word, _SIZE) + _PADDING, 0.07 * max(len(value), len(error)))
        for word, value, error in zip(words, values, errors, strict=True)
    ]
    places = flow(widths, _WIDEST - 2 * MARGIN, _GAP)
    bottom = TITLE_HEIGHT + (places[-1][1] + 1) * line_height
    sheet = Sheet(max(_NARROWEST, *(x + width + 2 * MARGIN for x, _, width in places)), bottom + 0.7)
    limit = colour_limit(record, record.attributions, record.stderr)
    draw_title(sheet, record)
    for part, (x, line, width) in enumerate(places):
        left, top = MARGIN + x, TITLE_HEIGHT + line * line_height
        draw_word(sheet, left, top, width, 0.34, words[part], _SIZE, record.attributions[part] / limit)
        sheet.text(left + width / 2, top + 0.45, values[part], 7.5, align="center")
        sheet.text(left + width / 2, top + 0.59, errors[part], 7, MUTED, align="center")
    sheet.colour_bar(sheet.width / 2 - 1.6, bottom + 0.05, 3.2, limit, unit_text(record))
    return sheet.png()


def flow(widths: list[float], room: float, gap: float) -> list[tuple[float, int, float]]:
    """Each box's left edge, line and width, when they are set in lines."""
    places, x, line = [], 0.0, 0
    for width in widths:
        if x and x + width > room:
            x, line = 0, line + 1
        places.append((x, line, width))
        x += width + gap
    return places


def draw_word(
    sheet: Sheet, x: float, y: float, width: float, height: float, word: str, size: float, strength: float
) -> None:
    """`strength` runs from -1 to 1."""
    sheet.box(x, y, width, height, colour(strength, 1))
    sheet.text(x + width / 2, y + height / 2, word, size, "white" if abs(strength) > 0.6 else INK, align="center")
