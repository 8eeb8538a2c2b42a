"""A text's figures."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rle_cli.render.matrices import draw_matrix, legend, matrix_size
from rle_cli.render.style import MARGIN, colour_bar, titled_figure
from rle_cli.render.text.arcs import Arcs
from rle_cli.render.text.flow import FlowedWords
from rle_cli.results.result import Result
from rle_cli.results.wording import signed, unit_text

_WIDEST, _NARROWEST = 8.3, 5.5


def overlay(result: Result) -> Figure:
    record = result.record
    errors = [f"\n±{signed(error)[1:]}" if error else "" for error in record.stderr or [0] * len(record.parts)]
    captions = [signed(value) + error for value, error in zip(record.attributions, errors, strict=True)]
    words = FlowedWords(record, 12, _WIDEST, captions)
    width = max(words.width, _NARROWEST)
    figure = titled_figure(record, width + 2 * MARGIN, words.height + 0.85)
    text, bar = figure.subplots(2, height_ratios=[words.height, 0.13])
    words.draw(text, width)
    colour_bar(bar, words.limit, unit_text(record))
    return figure


def relations(result: Result) -> Figure:
    record, side = result.record, matrix_size(result.record)
    kinds = [kind for kind, _, _ in record.pair_matrices()]
    width = max(7.4, len(kinds) * (side + 2 * MARGIN))
    arcs = Arcs(record, kinds, width - 2 * MARGIN)
    reading = ": adjacent above (an arrow marks the stronger order), together below" * (len(kinds) == 2)
    figure = titled_figure(record, width, arcs.height + side + 0.9, legend(record, reading))
    above, below = figure.subfigures(2, squeeze=False, height_ratios=[arcs.height, side + 0.9]).flat
    arcs.draw(above.add_axes((MARGIN / width, 0, 1 - 2 * MARGIN / width, 1)))
    panels = below.subplots(2, len(kinds), height_ratios=[side, 0.15], squeeze=False)
    for kind, (axes, bar) in zip(kinds, panels.T, strict=True):
        draw_matrix(axes, bar, record, kind)
    return figure


def sheet_cell(axes: Axes, result: Result) -> tuple[float, float]:
    """Draws a result small, and returns the width and height that it needs."""
    words = FlowedWords(result.record, 8, 2.2)
    words.draw(axes, 2.2)
    return 2.2, words.height
