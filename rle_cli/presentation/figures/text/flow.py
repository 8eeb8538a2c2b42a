"""A text's parts set in lines, each on the colour of its attribution."""

from collections.abc import Sequence
from functools import partial

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from rle_cli.plaintext import is_right_to_left, printable
from rle_cli.render.style import INK, MUTED, colour, colour_limit, fitted, text_width
from rle_cli.results.record import Record


class FlowedWords:
    """Lengths are in inches. `captions` go under the words."""

    def __init__(self, record: Record, size: float, room: float, captions: Sequence[str] = ()) -> None:
        self._record, self._size, self._captions = record, size, captions or [""] * len(record.parts)
        self.limit = colour_limit(record, record.attributions, record.stderr)
        self._words = [fitted(printable(part, 160), size, room - size / 75) for part in record.parts]
        self._box_height = size / 38
        line = self._box_height + 0.03 + 0.17 * max(len(caption.splitlines()) for caption in self._captions)
        self._boxes, x, y = [], 0.0, 0.0
        self._headings: list[tuple[float, str]] = []
        for part, (word, caption) in enumerate(zip(self._words, self._captions, strict=True)):
            if record.fields and record.fields[part - 1 : part] != [record.fields[part]]:
                y += line * bool(part)
                self._headings.append((y + size / 90, printable(record.fields[part], 40)))
                x, y = 0, y + size / 60
            width = max([text_width(word, size) + size / 75, *(0.07 * len(text) for text in caption.split())])
            x, y = (0, y + line) if x and x + width > room else (x, y)
            self._boxes.append((x, y, width))
            x += width + size / 240
        self.width, self.height = max(x + width for x, _, width in self._boxes), y + line

    def draw(self, axes: Axes, width: float, outlined: Sequence[int] = ()) -> None:
        is_mirrored = is_right_to_left(" ".join(self._record.parts))
        axes.set(
            xlim=(width, 0) if is_mirrored else (0, width), ylim=(self.height, 0), xticks=[], yticks=[], frame_on=False
        )
        write = partial(axes.text, ha="center", in_layout=False)
        for y, field in self._headings:
            write(0, y, field, size=0.75 * self._size, color=MUTED, ha="right" if is_mirrored else "left")
        for part, (x, y, length) in enumerate(self._boxes):
            strength, middle = self._record.attributions[part] / self.limit, x + length / 2
            box = Rectangle((x, y), length, self._box_height, facecolor=colour(strength, 1), in_layout=False)
            axes.add_artist(box).set(edgecolor=INK, linewidth=0.9 * (part in outlined), clip_on=False)
            ink = "white" if abs(strength) > 0.6 else INK
            write(middle, y + 0.68 * self._box_height, self._words[part], size=self._size, color=ink)
            if self._captions[part]:
                write(middle, y + self._box_height + 0.04, self._captions[part], size=7.5, va="top", color=MUTED)
