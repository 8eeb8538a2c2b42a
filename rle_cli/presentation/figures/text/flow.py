"""A text's parts set in lines, each on the colour of its attribution."""

from collections.abc import Sequence
from typing import NamedTuple

from rle_cli.plaintext import is_right_to_left, printable
from rle_cli.presentation.figures.fonts import fitted, text_width
from rle_cli.presentation.figures.page import Align, Page, Text, box
from rle_cli.presentation.figures.style import INK, MUTED, attribution_limit, colour
from rle_cli.results.explanation import Explanation

_CAPTION_SIZE = 7.5  # in points
# In inches.
_CAPTION_LINE = 0.14
_CAPTION_PADDING = 0.04


class _Box(NamedTuple):
    left: float
    top: float
    width: float


class FlowedWords:
    """Laid out when it is made, so that its `width` is known before there is a page.

    `size` is in points, and all else in inches. `captions` has the lines that go under each word.
    """

    def __init__(self, explanation: Explanation, size: float, room: float, captions: Sequence[list[str]] = ()) -> None:
        self._explanation = explanation
        self._size = size
        self._captions = captions or [[] for _ in explanation.parts]
        self._padding = size / 75
        self._box_height = size / 38
        self._words = [fitted(printable(part, 160), size, room - self._padding) for part in explanation.parts]
        self._boxes: list[_Box] = []
        self._headings: list[tuple[float, str]] = []  # each field's y and name
        self._height = self._lay_out(room)
        self.width = max(place.left + place.width for place in self._boxes)

    def add_to(self, page: Page, margin: float, outlined: Sequence[int] = ()) -> None:
        """At the foot of the page, with a line around the `outlined` parts."""
        top = page.extend(self._height)
        is_mirrored = is_right_to_left(" ".join(self._explanation.parts))
        line_start = page.width - margin if is_mirrored else margin
        align: Align = "right" if is_mirrored else "left"
        for y, field in self._headings:
            page.add(Text(line_start, top + y, field, 0.75 * self._size, MUTED, align))

        limit = attribution_limit(self._explanation)
        for part, place in enumerate(self._boxes):
            left = line_start - place.left - place.width if is_mirrored else line_start + place.left
            strength = self._explanation.effects.attributions[part] / limit
            self._draw_word(page, part, _Box(left, top + place.top, place.width), strength, part in outlined)

    def _lay_out(self, room: float) -> float:
        """Place the boxes, and a heading where a field begins. Returns the height of it all."""
        line_height = self._box_height + 0.03
        caption_lines = max(len(caption) for caption in self._captions)
        if caption_lines:
            line_height += _CAPTION_LINE * caption_lines + 0.05
        fields = self._explanation.part_fields
        x = 0.0
        y = 0.0
        for part in range(len(self._words)):
            if fields and (part == 0 or fields[part] != fields[part - 1]):
                if part > 0:
                    y += line_height
                self._headings.append((y + self._size / 130, printable(fields[part], 40)))
                x = 0
                y += self._size / 60
            width = self._box_width(part)
            if x > 0 and x + width > room:
                x = 0
                y += line_height
            self._boxes.append(_Box(x, y, width))
            x += width + self._size / 240
        return y + line_height

    def _box_width(self, part: int) -> float:
        word = text_width(self._words[part], self._size) + self._padding
        captions = [text_width(line, _CAPTION_SIZE) + _CAPTION_PADDING for line in self._captions[part]]
        return max([word, *captions])

    def _draw_word(self, page: Page, part: int, place: _Box, strength: float, is_outlined: bool) -> None:
        line_width = 0.9 if is_outlined else 0
        page.add(box(place.left, place.top, place.width, self._box_height, colour(strength, 1), line_width))
        centre = place.left + place.width / 2
        ink = "white" if abs(strength) > 0.6 else INK
        page.add(Text(centre, place.top + self._box_height / 2, self._words[part], self._size, ink, "center"))
        for number, line in enumerate(self._captions[part]):
            y = place.top + self._box_height + 0.1 + number * _CAPTION_LINE
            page.add(Text(centre, y, line, _CAPTION_SIZE, MUTED, "center"))
