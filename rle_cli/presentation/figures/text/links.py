"""Two fields, one above the other, with a line for each pair of words between them."""

import numpy as np

from rle_cli.plaintext import is_right_to_left, printable
from rle_cli.presentation.figures.fonts import text_width
from rle_cli.presentation.figures.matrices import cell_limit, whole_effect
from rle_cli.presentation.figures.page import Page, Text
from rle_cli.presentation.figures.style import MARGIN, MUTED
from rle_cli.presentation.figures.text.strokes import WORD_LENGTH, WORD_SIZE, WORD_SPACE, stroke, write_value
from rle_cli.results.explanation import Explanation
from rle_cli.results.pairs import Cell

_MOST_LINES = 8  # more would hide one another
_VALUE_PLACES = (0.5, 0.25, 0.75)  # how far along their lines the strongest pairs' values stand, to keep them apart
# In inches.
_LINE_HEIGHT = 0.26  # of a field's name, and of its words
_GAP = 0.86  # between the two fields


def cells_between_fields(explanation: Explanation) -> list[Cell]:
    """The `together` pairs whose words lie in two fields, strongest first."""
    return [cell for cell in explanation.pairs.cells("together") if explanation.crosses_fields(cell.parts)]


def add_links(page: Page, explanation: Explanation) -> None:
    """At the foot of the page, for the two fields of the strongest pair between fields."""
    between = cells_between_fields(explanation)
    upper, lower = _fields_of(explanation, between[0])
    cells = [cell for cell in between if _fields_of(explanation, cell) == [upper, lower]][:_MOST_LINES]

    _add_field_name(page, upper)
    centres = _add_words(page, explanation, upper)
    top = page.extend(_GAP)
    centres |= _add_words(page, explanation, lower)
    _add_field_name(page, lower)

    limit = cell_limit(explanation, "together")
    for cell in reversed(cells):  # the strongest lies on top
        first, second = cell.parts
        page.add(stroke([(centres[first], top), (centres[second], top + _GAP)], cell, limit))
    for cell, along in zip(cells, _VALUE_PLACES, strict=False):
        first, second = cell.parts
        x = centres[first] + along * (centres[second] - centres[first])
        write_value(page, x, top + along * _GAP, whole_effect(explanation, "together", cell))


def _fields_of(explanation: Explanation, cell: Cell) -> list[str]:
    return [explanation.part_fields[part] for part in cell.parts]


def _add_field_name(page: Page, field: str) -> None:
    middle = page.extend(_LINE_HEIGHT) + _LINE_HEIGHT / 2
    page.add(Text(MARGIN, middle, printable(field, 40), colour=MUTED))


def _add_words(page: Page, explanation: Explanation, field: str) -> dict[int, float]:
    """A field's words in one row, smaller if they would not fit. Returns each part's centre."""
    parts = [part for part, own in enumerate(explanation.part_fields) if own == field]
    names = [printable(explanation.parts[part], WORD_LENGTH) for part in parts]
    widths = np.array([text_width(name, WORD_SIZE) + WORD_SPACE for name in names])
    stretch = min((page.width - 2 * MARGIN) / widths.sum(), 1.5)
    centres = (page.width - stretch * widths.sum()) / 2 + stretch * (np.cumsum(widths) - widths / 2)
    if is_right_to_left(" ".join(names)):
        centres = page.width - centres
    middle = page.extend(_LINE_HEIGHT) + _LINE_HEIGHT / 2
    for x, name in zip(centres, names, strict=True):
        page.add(Text(x, middle, name, WORD_SIZE * min(stretch, 1), align="center"))
    return dict(zip(parts, centres, strict=True))
