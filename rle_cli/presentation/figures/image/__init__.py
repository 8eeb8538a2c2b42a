"""A picture's figures."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from rle_cli.core import Array, Grid
from rle_cli.methods.registry import METHODS
from rle_cli.render.image.regions import regions_figure
from rle_cli.render.image.tint import faded, heat_limit, tinted
from rle_cli.render.matrices import draw_matrix, legend, pairs_of
from rle_cli.render.style import INK, MUTED, colour, colour_bar, titled_figure
from rle_cli.results.record import Record
from rle_cli.results.result import Result
from rle_cli.results.wording import unit_text

_SIDE = 3.2
_LINKS = 10  # more would hide one another


def overlay(result: Result) -> Figure:
    record, picture = result.record, np.asarray(result.picture)
    figure = titled_figure(record, 2 * _SIDE + 1, _SIDE * len(picture) / picture.shape[1] + 0.9)
    (plain, mapped), (unused, bar) = figure.subplots(2, 2, height_ratios=[1, 0.05])
    unused.set_axis_off()
    plain.imshow(picture, interpolation="none")
    plain.set_axis_off()
    _draw_on_grid(mapped, record, tinted(result))
    per = METHODS[record.method].map_unit if record.method in METHODS else ""
    colour_bar(bar, heat_limit(result), unit_text(record) + (per and f", per {per}"))
    return figure


def relations(result: Result) -> Figure:
    """The regions if there are any, and else the pairs of patches."""
    if result.record.regions:
        return regions_figure(result)
    record, picture = result.record, np.asarray(result.picture)
    figure = titled_figure(record, 9.4 if record.pairs else 6, 5.6, legend(record))
    links, *others = figure.subplots(2, 2, height_ratios=[1, 0.04]).flat if record.pairs else [figure.subplots()]
    xs, ys = _draw_on_grid(links, record, faded(picture))
    pairs, limit = pairs_of(record, str(record.relation))
    for pair in reversed(pairs[:_LINKS]):
        start, end = ((xs[part % len(xs)], ys[part // len(xs)]) for part in pair.parts)
        # A bend keeps a long link from hiding the short ones along its line.
        link = FancyArrowPatch(
            start, end, arrowstyle="-", connectionstyle="arc3,rad=0.18", color=colour(pair.value, limit)
        )
        links.add_patch(link).set(linewidth=1.5 + 3 * abs(pair.value) / limit)
        links.plot(*zip(start, end, strict=True), "o", color=INK, markeredgecolor="white", markersize=5)
    if others:
        matrix, unused, bar = others
        unused.set_axis_off()
        draw_matrix(matrix, bar, record, str(record.relation), stride=len(xs))
    return figure


def _draw_on_grid(axes: Axes, record: Record, pixels: Array) -> list[Array]:
    """Shows the pixels with the patches' names at the edges, and returns the patches' centres across and down."""
    assert isinstance(record.geometry, Grid)
    side = record.geometry.side
    axes.imshow(pixels, interpolation="none")
    centres = [(np.arange(side) + 0.5) * length / side - 0.5 for length in pixels.shape[1::-1]]
    named = np.arange(0, side, side // 11 + 1)
    for axis, letter, places in zip((axes.xaxis, axes.yaxis), "cr", centres, strict=True):
        axis.set_ticks(places[named], [f"{letter}{k + 1}" for k in named])
    axes.tick_params(length=0, labelsize=7, labelcolor=MUTED, labeltop=True, labelbottom=False)
    axes.set_frame_on(False)
    return centres


def sheet_cell(axes: Axes, result: Result) -> tuple[float, float]:
    """Draws a result small, and returns the width and height that it needs."""
    axes.imshow(pixels := tinted(result), interpolation="none")
    return 1.4, 1.4 * len(pixels) / pixels.shape[1]
