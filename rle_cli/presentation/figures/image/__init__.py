"""A picture's figures."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from rle_cli.core import Array, Grid
from rle_cli.methods.registry import METHODS
from rle_cli.presentation.figures.image.regions import regions_figure
from rle_cli.presentation.figures.image.tint import faded, heat_limit, tinted
from rle_cli.presentation.figures.matrices import cell_limit, draw_matrix
from rle_cli.presentation.figures.registry import FIGURES, Figures
from rle_cli.presentation.figures.style import INK, MUTED, colour, colour_bar, titled_figure
from rle_cli.presentation.wording.pairs import legend
from rle_cli.presentation.wording.prediction import unit_text
from rle_cli.results.explanation import Explanation
from rle_cli.results.pairs import PairMatrix
from rle_cli.results.result import Result

_PICTURE_WIDTH = 3.2  # in inches
_SMALL_WIDTH = 1.4
_MOST_LINKS = 10  # more would hide one another
_MOST_EDGE_LABELS = 11


def overlay(result: Result) -> Figure:
    """The picture, and beside it the heat map laid over it."""
    explanation = result.explanation
    picture = np.asarray(result.picture)
    height, width = picture.shape[:2]
    figure = titled_figure(explanation, 2 * _PICTURE_WIDTH + 1, _PICTURE_WIDTH * height / width + 0.9)
    (plain, mapped), (unused, bar) = figure.subplots(2, 2, height_ratios=[1, 0.05])
    unused.set_axis_off()
    plain.imshow(picture, interpolation="none")
    plain.set_axis_off()
    _draw_on_grid(mapped, _grid_side(explanation), tinted(result))
    unit = unit_text(explanation)
    method = METHODS.get(explanation.provenance.method)
    if method and method.map_unit:
        unit += f", per {method.map_unit}"
    colour_bar(bar, heat_limit(result), unit)
    return figure


def relations(result: Result) -> Figure:
    """The regions if there are any, and else the pairs of patches."""
    explanation = result.explanation
    if explanation.regions:
        return regions_figure(result, explanation.regions)
    main = explanation.pairs.main
    assert main
    if not explanation.pairs.cells():
        figure = titled_figure(explanation, 6, 5.6, legend(explanation))
        _draw_links(figure.subplots(), result, main)
        return figure
    figure = titled_figure(explanation, 9.4, 5.6, legend(explanation))
    (links, matrix), (unused, bar) = figure.subplots(2, 2, height_ratios=[1, 0.04])
    unused.set_axis_off()
    _draw_links(links, result, main)
    draw_matrix(matrix, bar, explanation, main, stride=_grid_side(explanation))
    return figure


def sheet_cell(axes: Axes, result: Result) -> tuple[float, float]:
    """The heat map over the picture, small."""
    pixels = tinted(result)
    axes.imshow(pixels, interpolation="none")
    height, width = pixels.shape[:2]
    return _SMALL_WIDTH, _SMALL_WIDTH * height / width


def _grid_side(explanation: Explanation) -> int:
    grid = explanation.input.geometry
    assert isinstance(grid, Grid)
    return grid.side


def _draw_links(axes: Axes, result: Result, matrix: PairMatrix) -> None:
    """The faded picture, with a line between the patches of each of the strongest pairs."""
    explanation = result.explanation
    side = _grid_side(explanation)
    across, down = _draw_on_grid(axes, side, faded(np.asarray(result.picture)))
    limit = cell_limit(explanation, matrix.kind)
    for cell in reversed(explanation.pairs.cells(matrix.kind)[:_MOST_LINKS]):  # the strongest lies on top
        xs = [across[part % side] for part in cell.parts]
        ys = [down[part // side] for part in cell.parts]
        link = FancyArrowPatch(
            (xs[0], ys[0]),
            (xs[1], ys[1]),
            arrowstyle="-",
            connectionstyle="arc3,rad=0.18",  # a bend keeps a long link from hiding the short ones along its line
            color=colour(cell.value, limit),
            linewidth=1.5 + 3 * abs(cell.value) / limit,
        )
        axes.add_patch(link)
        axes.plot(xs, ys, "o", color=INK, markeredgecolor="white", markersize=5)


def _draw_on_grid(axes: Axes, side: int, pixels: Array) -> tuple[Array, Array]:
    """Show (H, W, 3) pixels with the patches' names at the edges. Returns the (side,) centres across and down."""
    axes.imshow(pixels, interpolation="none")
    height, width = pixels.shape[:2]
    across = (np.arange(side) + 0.5) * width / side - 0.5
    down = (np.arange(side) + 0.5) * height / side - 0.5
    named = np.arange(0, side, side // _MOST_EDGE_LABELS + 1)
    axes.xaxis.set_ticks(across[named], [f"c{column + 1}" for column in named])
    axes.yaxis.set_ticks(down[named], [f"r{row + 1}" for row in named])
    axes.tick_params(length=0, labelsize=7, labelcolor=MUTED, labeltop=True, labelbottom=False)
    axes.set_frame_on(False)
    return across, down


FIGURES.add("image", Figures(overlay, relations, sheet_cell))
