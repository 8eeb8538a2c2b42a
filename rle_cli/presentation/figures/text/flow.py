"""A text's parts set in lines, each on the colour of its attribution."""

from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from rle_cli.plaintext import is_right_to_left, printable
from rle_cli.presentation.figures.style import INK, MUTED, attribution_limit, bare, colour, fitted, text_width
from rle_cli.results.explanation import Explanation

# Of a caption, in inches.
_CAPTION_LINE = 0.17
_CAPTION_LETTER = 0.07


class _Box(NamedTuple):
    left: float
    top: float
    width: float


class FlowedWords:
    """Laid out when it is made, so that its `width` and `height` are known before there is a figure.

    `size` is in points, and all else in inches. `captions` go under the words.
    """

    def __init__(self, explanation: Explanation, size: float, room: float, captions: Sequence[str] = ()) -> None:
        self._explanation = explanation
        self._size = size
        self._captions = captions or [""] * len(explanation.parts)
        self._padding = size / 75
        self._box_height = size / 38
        self._words = [fitted(printable(part, 160), size, room - self._padding) for part in explanation.parts]
        self._boxes: list[_Box] = []
        self._headings: list[tuple[float, str]] = []  # each field's baseline and name
        self.height = self._lay_out(room)
        self.width = max(box.left + box.width for box in self._boxes)
        self.limit = attribution_limit(explanation)

    def draw(self, axes: Axes, width: float, outlined: Sequence[int] = ()) -> None:
        """On axes that are `width` wide and `height` high, with a line around the `outlined` parts."""
        is_mirrored = is_right_to_left(" ".join(self._explanation.parts))
        bare(axes, xlim=(width, 0) if is_mirrored else (0, width), ylim=(self.height, 0))
        alignment = "right" if is_mirrored else "left"
        for y, field in self._headings:
            axes.text(0, y, field, size=0.75 * self._size, color=MUTED, ha=alignment, in_layout=False)
        for part in range(len(self._boxes)):
            self._draw_word(axes, part, is_outlined=part in outlined)

    def _lay_out(self, room: float) -> float:
        """Place the boxes, and a heading where a field begins. Returns the height of it all."""
        caption_lines = max(len(caption.splitlines()) for caption in self._captions)
        line_height = self._box_height + 0.03 + _CAPTION_LINE * caption_lines
        fields = self._explanation.part_fields
        x = 0.0
        y = 0.0
        for part in range(len(self._words)):
            if fields and (part == 0 or fields[part] != fields[part - 1]):
                if part > 0:
                    y += line_height
                self._headings.append((y + self._size / 90, printable(fields[part], 40)))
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
        longest_line = max(map(len, self._captions[part].split()), default=0)
        return max(word, _CAPTION_LETTER * longest_line)

    def _draw_word(self, axes: Axes, part: int, is_outlined: bool) -> None:
        box = self._boxes[part]
        strength = self._explanation.effects.attributions[part] / self.limit
        ground = Rectangle(
            (box.left, box.top),
            box.width,
            self._box_height,
            facecolor=colour(strength, 1),
            edgecolor=INK,
            linewidth=0.9 if is_outlined else 0,
            in_layout=False,
            clip_on=False,
        )
        axes.add_artist(ground)
        middle = box.left + box.width / 2
        baseline = box.top + 0.68 * self._box_height
        ink = "white" if abs(strength) > 0.6 else INK
        axes.text(middle, baseline, self._words[part], size=self._size, color=ink, ha="center", in_layout=False)
        if self._captions[part]:
            below = box.top + self._box_height + 0.04
            axes.text(
                middle, below, self._captions[part], size=7.5, color=MUTED, ha="center", va="top", in_layout=False
            )
