"""An explanation with many parts, cut down to those whose pairs are worth drawing."""

from dataclasses import replace

import numpy as np

from rle_cli.core.sections import Interaction
from rle_cli.presentation.wording.names import parts_noun
from rle_cli.results.explanation import Explanation
from rle_cli.results.pairs import Matrix, PairMatrix, Pairs


def only_leading_parts(explanation: Explanation, count: int) -> Explanation:
    """With only those parts' names, fields and pairs, which is all that a figure of pairs reads."""
    kept = _leading_parts(explanation, count)
    pairs = Pairs(
        interactions=[_renumbered(one, kept) for one in explanation.pairs.interactions if set(one.members) <= {*kept}],
        matrices=[_cut_matrix(matrix, kept) for matrix in explanation.pairs.matrices],
    )
    text = explanation.text
    if text and text.fields:
        text = text.replace(fields=[text.fields[part] for part in kept])
    explained = explanation.input.replace(parts=[explanation.parts[part] for part in kept])
    return replace(explanation, input=explained, pairs=pairs, text=text)


def share_drawn_text(drawn: Explanation, whole: Explanation) -> str:
    """A sentence that says so."""
    return f"Only {len(drawn.parts)} of the {len(whole.parts):,} {parts_noun(whole)} are drawn."


def _leading_parts(explanation: Explanation, count: int) -> list[int]:
    """Those of the strongest pairs, then those of the largest attributions, in the input's order."""
    cells = sorted(explanation.pairs.cells(), key=lambda cell: -abs(cell.value))
    paired = [part for cell in cells for part in cell.parts]
    by_attribution = np.argsort(-np.abs(explanation.effects.attributions), kind="stable").tolist()
    ranked = list(dict.fromkeys([*paired, *by_attribution]))
    return sorted(ranked[:count])


def _renumbered(interaction: Interaction, kept: list[int]) -> Interaction:
    members = [kept.index(part) for part in interaction.members]
    if interaction.order is None:
        return interaction.replace(members=members)
    return interaction.replace(members=members, order=tuple(kept.index(part) for part in interaction.order))


def _cut_matrix(matrix: PairMatrix, kept: list[int]) -> PairMatrix:
    def cut(values: Matrix) -> Matrix:
        return [[values[row][column] for column in kept] for row in kept]

    return PairMatrix(
        kind=matrix.kind,
        values=cut(matrix.values),
        stderr=None if matrix.stderr is None else cut(matrix.stderr),
        has_own_effects=matrix.has_own_effects,
    )
