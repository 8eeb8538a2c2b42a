"""What tells a reader the size of things on a page: an axis for lengths, and a bar for colours."""

import math
from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator

from rle_cli.presentation.figures.fonts import text_width, wrapped
from rle_cli.presentation.figures.page import Page, Pixels, Shape, Text, as_bytes
from rle_cli.presentation.figures.style import MARGIN, MUTED, PALETTE, TEXT_SIZE
from rle_cli.presentation.wording.numbers import signed

# In inches.
_TICK_LENGTH = 0.05
_TICKS_HEIGHT = 0.26  # with their labels
_LABEL_LINE = 0.16
_LABEL_GAP = 0.2  # the least between two ticks' labels
_BAR_HEIGHT = 0.13
_WIDEST_BAR = 3.4

_MOST_INTERVALS = 8  # between an axis's ticks
_MOST_PLACES = 6  # a number with more places after the point, or with many before it, is written with an exponent
_GRADIENT = as_bytes(PALETTE(np.arange(PALETTE.N)))[None]


@dataclass(frozen=True)
class Axis:
    """The values from `low` to `high`, along `width` inches from `left`."""

    left: float
    width: float
    low: float
    high: float

    def x(self, value: float) -> float:
        """Where a value lies on the page."""
        return self.left + self.width * (value - self.low) / (self.high - self.low)


def add_axis(page: Page, axis: Axis, label: str) -> None:
    """At the foot of the page."""
    top = page.extend(_TICKS_HEIGHT)
    page.add(Shape([(axis.left, top), (axis.left + axis.width, top)]))
    for value, text in _ticks(axis).items():
        _add_tick(page, axis.x(value), top, text)
    _add_label(page, axis.left + axis.width / 2, label)


def add_colour_bars(page: Page, bars: list[tuple[float, float]], room: float, label: str) -> None:
    """Side by side at the foot of the page, each given by its centre and the value that gets full colour.

    Each is at most `room` wide. They share the label.
    """
    width = min(room, _WIDEST_BAR)
    top = page.extend(_BAR_HEIGHT + _TICKS_HEIGHT)
    for centre, limit in bars:
        page.add(Pixels(centre - width / 2, top, width, _BAR_HEIGHT, _GRADIENT))
        for end in (-1, 0, 1):
            _add_tick(page, centre + end * width / 2, top + _BAR_HEIGHT, signed(end * limit))
    _add_label(page, float(np.mean([centre for centre, _ in bars])), label)


def within_margins(page: Page, centre: float, width: float) -> float:
    """The nearest centre at which something so wide stays on the page."""
    return min(max(centre, MARGIN + width / 2), page.width - MARGIN - width / 2)


def _add_tick(page: Page, x: float, top: float, text: str) -> None:
    page.add(Shape([(x, top), (x, top + _TICK_LENGTH)]))
    centre = within_margins(page, x, text_width(text, TEXT_SIZE) - MARGIN)  # it may reach halfway into the margin
    page.add(Text(centre, top + 0.15, text, align="center"))


def _add_label(page: Page, centre: float, label: str) -> None:
    """The page's last lines. The label is never cut, as its end may say which classes are compared."""
    lines = wrapped(label, TEXT_SIZE, page.width - 2 * MARGIN)
    centre = within_margins(page, centre, max(text_width(line, TEXT_SIZE) for line in lines))
    for line in lines:
        top = page.extend(_LABEL_LINE)
        page.add(Text(centre, top + _LABEL_LINE / 2, line, colour=MUTED, align="center"))
    page.extend(0.08)


def _ticks(axis: Axis) -> dict[float, str]:
    """Round values with their labels, as many as stand apart."""
    for intervals in range(_MOST_INTERVALS, 1, -1):
        values = np.asarray(MaxNLocator(intervals, steps=[1, 2, 5, 10]).tick_values(axis.low, axis.high))
        step = values[1] - values[0]
        form = _number_form(step, np.abs(values).max())
        ticks = {value: f"{value:{form}}".replace("-", "−") for value in values if axis.low <= value <= axis.high}
        widest = max((text_width(text, TEXT_SIZE) for text in ticks.values()), default=0)
        if widest + _LABEL_GAP <= axis.x(axis.low + step) - axis.left:
            break
    return ticks


def _number_form(step: float, largest: float) -> str:
    """A format with just the digits that tell ticks apart."""
    last_place = math.floor(math.log10(1.1 * step))  # a step of 0.1 may come as 0.0999…
    first_place = math.floor(math.log10(largest))
    if last_place < -_MOST_PLACES or first_place > 2 * _MOST_PLACES:
        return f"z.{max(first_place - last_place, 0) + 1}g"
    return f"z,.{max(-last_place, 0)}f"
