"""A text's figures."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rle_cli.render.matrices import draw_matrix, legend, matrix_size
from rle_cli.render.style import MARGIN, colour_bar, titled_figure
from rle_cli.render.text.arcs import Arcs
from rle_cli.render.text.flow import FlowedWords
from rle_cli.render.text.leading import leading_words
from rle_cli.render.text.links import Links
from rle_cli.results.numbers import signed, with_error
from rle_cli.results.record import Record
from rle_cli.results.result import Result
from rle_cli.results.summary import check_text, sentence
from rle_cli.results.wording import HEADINGS, interaction_name, interactions_by_heading, unit_text

_WIDEST, _NARROWEST = 8.3, 5.5
_SHORT = 40  # parts; a longer text is set small, with no numbers, and only its leading words' pairs are drawn


def overlay(result: Result) -> Figure:
    record = result.record
    errors = record.stderr or [0] * len(record.parts)
    captions = [with_error(*one).replace(" ± ", "\n±") for one in zip(record.attributions, errors, strict=True)]
    is_short = len(record.parts) <= _SHORT
    words = FlowedWords(record, 12, _WIDEST, captions) if is_short else FlowedWords(record, 9, _WIDEST)
    notes = [sentence(check_text(record, check)) for check in record.checks]
    deleted = [part for check in record.checks if check.edit == "remove" and check.found for part in check.members]
    outlined = [] if is_short and len(deleted) <= 3 else deleted
    notes[:1] = [f"{note} Those are outlined." if outlined else note for note in notes[:1]]
    width = max(words.width, _WIDEST if notes else _NARROWEST)
    figure = titled_figure(record, width + 2 * MARGIN, words.height + 0.85, *notes)
    text, bar = figure.subplots(2, height_ratios=[words.height, 0.13])
    words.draw(text, width, outlined)
    colour_bar(bar, words.limit, unit_text(record))
    return figure


def relations(result: Result) -> Figure:
    whole = result.record
    record = whole if len(whole.parts) <= _SHORT else leading_words(whole)
    side, kinds = matrix_size(record), [kind for kind, _, _ in reversed(record.pair_matrices())]
    kinds = [kind for kind in kinds if any(pair.kind == kind for pair in record.pairs)] or kinds[:1]
    width = max(7.4, len(kinds) * (side + 2 * MARGIN))
    links = Links(record, width - 2 * MARGIN)
    arcs = links if links.height else Arcs(record, kinds, width - 2 * MARGIN)
    reading = ": together above, side by side below" * (len(kinds) == 2)
    reading = ": those between fields as lines, and all in the matrix" if links.height else reading
    reading += f". Only {len(record.parts)} of the {len(whole.parts)} parts are drawn" * (record is not whole)
    figure = titled_figure(record, width, arcs.height + side + 0.9, legend(record, reading), *_not_drawn(whole))
    above, below = figure.subfigures(2, squeeze=False, height_ratios=[arcs.height, side + 0.9]).flat
    arcs.draw(above.add_axes((MARGIN / width, 0, 1 - 2 * MARGIN / width, 1)))
    panels = below.subplots(2, len(kinds), height_ratios=[side, 0.15], squeeze=False)
    for kind, (axes, bar) in zip(kinds, panels.T, strict=True):
        draw_matrix(axes, bar, record, kind)
    return figure


def _not_drawn(record: Record) -> list[str]:
    """The strongest of the interactions that get no arc."""
    lines = []
    for heading, found in interactions_by_heading(record).items():
        named = ", ".join(f"{interaction_name(record, one, 14)} ({signed(one.value)})" for one in found[:2])
        lines += [sentence(f"{heading}: {named}")] * (heading in (HEADINGS.triples, HEADINGS.lacking))
    return lines


def sheet_cell(axes: Axes, result: Result) -> tuple[float, float]:
    """Draws a result small, and returns the width and height that it needs."""
    words = FlowedWords(result.record, 8, 2.2)
    words.draw(axes, 2.2)
    return 2.2, words.height
