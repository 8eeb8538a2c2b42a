"""A text's figures."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rle_cli.presentation.figures.matrices import draw_matrix, matrix_size
from rle_cli.presentation.figures.registry import FIGURES, Figures
from rle_cli.presentation.figures.style import MARGIN, colour_bar, titled_figure
from rle_cli.presentation.figures.text.arcs import Arcs
from rle_cli.presentation.figures.text.flow import FlowedWords
from rle_cli.presentation.figures.text.leading import leading_words
from rle_cli.presentation.figures.text.links import Links, cells_between_fields
from rle_cli.presentation.wording.checks import check_text
from rle_cli.presentation.wording.names import sentence
from rle_cli.presentation.wording.numbers import signed, with_error
from rle_cli.presentation.wording.pairs import Heading, interaction_name, interactions_by_heading, legend
from rle_cli.presentation.wording.prediction import unit_text
from rle_cli.results.explanation import Explanation
from rle_cli.results.pairs import PairMatrix
from rle_cli.results.result import Result

# Widths in inches.
_WIDEST = 8.3
_NARROWEST = 5.5
_SMALL_WIDTH = 2.2
_SHORT = 40  # parts; a longer text is set small, with no numbers, and only its leading words' pairs are drawn
_EASILY_FOUND = 3  # so few removed words are found in a short text without an outline


def overlay(result: Result) -> Figure:
    """The words on their colours, with the checks above them."""
    explanation = result.explanation
    if len(explanation.parts) <= _SHORT:
        words = FlowedWords(explanation, 12, _WIDEST, _captions(explanation))
    else:
        words = FlowedWords(explanation, 9, _WIDEST)
    notes = [sentence(check_text(explanation, check)) for check in explanation.checks]
    outlined = _outlined_parts(explanation)
    if outlined:
        notes[0] += " Those are outlined."
    width = max(words.width, _WIDEST if notes else _NARROWEST)
    figure = titled_figure(explanation, width + 2 * MARGIN, words.height + 0.85, *notes)
    text, bar = figure.subplots(2, height_ratios=[words.height, 0.13])
    words.draw(text, width, outlined)
    colour_bar(bar, words.limit, unit_text(explanation))
    return figure


def relations(result: Result) -> Figure:
    """The strongest pairs as arcs over the words, or as lines between two fields, and their matrices below."""
    whole = result.explanation
    drawn = whole if len(whole.parts) <= _SHORT else leading_words(whole)
    matrices = _drawn_matrices(drawn)
    side = matrix_size(drawn)
    width = max(7.4, len(matrices) * (side + 2 * MARGIN))

    joined: Links | Arcs
    if cells_between_fields(drawn):
        joined = Links(drawn, width - 2 * MARGIN)
        reading = ": those between fields as lines, and all in the matrix"
    else:
        joined = Arcs(drawn, [matrix.kind for matrix in matrices], width - 2 * MARGIN)
        reading = ": together above, side by side below" if len(matrices) == 2 else ""
    if drawn is not whole:
        reading += f". Only {len(drawn.parts)} of the {len(whole.parts)} parts are drawn"

    figure = titled_figure(drawn, width, joined.height + side + 0.9, legend(drawn, reading), *_not_drawn(whole))
    above, below = figure.subfigures(2, squeeze=False, height_ratios=[joined.height, side + 0.9]).flat
    joined.draw(above.add_axes((MARGIN / width, 0, 1 - 2 * MARGIN / width, 1)))
    panels = below.subplots(2, len(matrices), height_ratios=[side, 0.15], squeeze=False)
    for matrix, (axes, bar) in zip(matrices, panels.T, strict=True):
        draw_matrix(axes, bar, drawn, matrix)
    return figure


def sheet_cell(axes: Axes, result: Result) -> tuple[float, float]:
    """The words on their colours, small."""
    words = FlowedWords(result.explanation, 8, _SMALL_WIDTH)
    words.draw(axes, _SMALL_WIDTH)
    return _SMALL_WIDTH, words.height


def _captions(explanation: Explanation) -> list[str]:
    """Each part's attribution, with its error on a second line."""
    effects = zip(explanation.effects.attributions, explanation.effects.errors, strict=True)
    return [with_error(value, error).replace(" ± ", "\n±") for value, error in effects]


def _outlined_parts(explanation: Explanation) -> list[int]:
    """Those whose removal changed the answer."""
    removals = [check for check in explanation.checks if check.edit == "remove" and check.found]
    removed = [part for check in removals for part in check.members]
    if len(explanation.parts) <= _SHORT and len(removed) <= _EASILY_FOUND:
        return []
    return removed


def _drawn_matrices(explanation: Explanation) -> list[PairMatrix]:
    """Those in which a pair stands out, `together` first; or else the first alone."""
    matrices = explanation.pairs.symmetric[::-1]
    return [matrix for matrix in matrices if explanation.pairs.cells(matrix.kind)] or matrices[:1]


def _not_drawn(explanation: Explanation) -> list[str]:
    """A sentence on the strongest of each sort of interaction that gets no arc."""
    sentences = []
    for heading, found in interactions_by_heading(explanation).items():
        if heading in (Heading.TRIPLES, Heading.NOT_IN_INPUT):
            named = [f"{interaction_name(explanation, one, 14)} ({signed(one.value)})" for one in found[:2]]
            sentences.append(sentence(f"{heading}: {', '.join(named)}"))
    return sentences


FIGURES.add("text", Figures(overlay, relations, sheet_cell))
