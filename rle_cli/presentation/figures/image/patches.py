"""A picture's grid of patches, and the pairs among them, for a result that has no regions."""

import numpy as np

from rle_cli.core import Array, Grid
from rle_cli.presentation.figures.image.tint import faded
from rle_cli.presentation.figures.image.views import View, resized, seen_aspect
from rle_cli.presentation.figures.matrices import cell_limit, draw_panel, pairs_panel
from rle_cli.presentation.figures.page import Page, Shape, Text, disc, titled_page
from rle_cli.presentation.figures.scales import add_colour_bars
from rle_cli.presentation.figures.style import INK, MARGIN, MUTED, colour
from rle_cli.presentation.wording.pairs import legend
from rle_cli.presentation.wording.prediction import unit_text
from rle_cli.results.explanation import Explanation
from rle_cli.results.pairs import PairMatrix
from rle_cli.results.result import Result

LABEL_ROOM = 0.24  # in inches, above the picture and left of it
_PICTURE_SIDE = 4.8
_LABEL_SPACING = 0.24
_MOST_LINKS = 10  # more would hide one another
_BEND = 0.36  # keeps a long link from hiding the short ones along its line


def patch_pairs_page(result: Result, matrix: PairMatrix) -> Page:
    """The faded picture with its strongest links and, if any pair stands out, the matrix."""
    explanation = result.explanation
    width = _PICTURE_SIDE + LABEL_ROOM + 2 * MARGIN
    panel = pairs_panel(explanation, matrix, stride=_side(explanation)) if explanation.pairs.cells() else None
    page = titled_page(explanation, width + (panel.width + MARGIN if panel else 0), legend(explanation))
    top = page.height
    view = View.fitted(seen_aspect(result), MARGIN + LABEL_ROOM, top + LABEL_ROOM, _PICTURE_SIDE, _PICTURE_SIDE)
    page.extend(max(view.bottom - top, panel.height if panel else 0) + MARGIN)
    view.show(page, faded(resized(np.asarray(result.picture), view.size_on(page))))
    label_patches(page, view, explanation)
    _draw_links(page, view, explanation, matrix)
    if panel:
        centre = draw_panel(page, panel, width, top)
        add_colour_bars(page, [(centre, panel.limit)], panel.side, unit_text(explanation))
    return page


def label_patches(page: Page, view: View, explanation: Explanation) -> None:
    """The names of the grid's columns above the picture, and those of its rows left of it, as many as fit."""
    side = _side(explanation)
    for column in range(0, side, int(_LABEL_SPACING * side / view.width) + 1):
        x = view.left + (column + 0.5) * view.width / side
        page.add(Text(x, view.top - 0.1, f"c{column + 1}", 7, MUTED, "center"))
    for row in range(0, side, int(_LABEL_SPACING / 2 * side / view.height) + 1):
        y = view.top + (row + 0.5) * view.height / side
        page.add(Text(view.left - 0.05, y, f"r{row + 1}", 7, MUTED, "right"))


def arc(start: Array, end: Array, bend: float) -> Array:
    """(k, 2) a parabola between two (2,) points."""
    along = np.linspace(0, 1, 30)[:, None]
    chord = end - start
    normal = np.array([-chord[1], chord[0]])
    return start + along * chord + bend * along * (1 - along) * normal


def _side(explanation: Explanation) -> int:
    grid = explanation.input.geometry
    assert isinstance(grid, Grid)
    return grid.side


def _draw_links(page: Page, view: View, explanation: Explanation, matrix: PairMatrix) -> None:
    side = _side(explanation)
    limit = cell_limit(explanation, matrix.kind)
    for cell in reversed(explanation.pairs.cells(matrix.kind)[:_MOST_LINKS]):  # the strongest lies on top
        rows, columns = np.divmod(cell.parts, side)
        start, end = view.at((np.column_stack([columns, rows]) + 0.5) / side)
        page.add(Shape(arc(start, end, _BEND), colour(cell.value, limit), 1.5 + 3 * abs(cell.value) / limit))
        page.add(*(disc(x, y, 0.035, INK) for x, y in (start, end)))
