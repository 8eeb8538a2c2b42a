"""A page as matplotlib's own objects, which users can change, and which give SVG and PDF."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from rle_cli.presentation.figures.page import DOTS, Page, Pixels, Shape, Text


def as_figure(page: Page) -> Figure:
    """With one pair of axes, which covers it and counts inches."""
    figure = Figure((page.width, page.height), page.dpi, constrained_layout=False)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    draw_on_axes(axes, page)
    return figure


def draw_on_axes(axes: Axes, page: Page) -> None:
    """Stretch the page over the axes. Letters and lines keep their sizes."""
    for mark in page.marks:
        match mark:
            case Text():
                _add_text(axes, mark)
            case Shape():
                _add_shape(axes, mark)
            case Pixels():
                _add_pixels(axes, mark)
    axes.set(xlim=(0, page.width), ylim=(page.height, 0))


# Each kind of artist has its own default zorder. With one for all, they are drawn in the page's order.
_SHARED = {"zorder": 1, "in_layout": False, "clip_on": False}


def _add_text(axes: Axes, mark: Text) -> None:
    text = axes.text(*mark.baseline_point, mark.text, size=mark.size, weight=mark.weight, color=mark.colour)
    text.set(horizontalalignment=mark.align, **_SHARED)
    if mark.is_turned:
        text.set(rotation=90, rotation_mode="anchor")


def _add_shape(axes: Axes, mark: Shape) -> None:
    is_filled = mark.fill is not None
    polygon = Polygon(np.asarray(mark.points), closed=is_filled, fill=is_filled, facecolor=mark.fill)
    polygon.set(edgecolor=mark.colour, linewidth=mark.line_width, **_SHARED)
    polygon.set_joinstyle("round")
    if mark.is_dotted:
        polygon.set(linestyle=(0, DOTS), capstyle="round")
    axes.add_artist(polygon)


def _add_pixels(axes: Axes, mark: Pixels) -> None:
    extent = (mark.left, mark.left + mark.width, mark.top + mark.height, mark.top)
    image = axes.imshow(mark.rgb, extent=extent, aspect="auto", interpolation="none")
    image.set(**_SHARED)
