"""What the page knows of one result. It is parsed only when the result comes into view.

Numbers are worded here, as they are in the terminal. `result.js` and `overlays.js` lay them out.
"""

from typing import Any

import numpy as np

from rle_cli.core.sections import EditedText, RegionsSection
from rle_cli.evaluation.scores import MEASURES, Scores
from rle_cli.plaintext import is_right_to_left, printable
from rle_cli.presentation.figures.drawing import draw_picture
from rle_cli.presentation.figures.image.regions import label_places
from rle_cli.presentation.figures.image.tint import heat_limit
from rle_cli.presentation.figures.registry import FIGURES
from rle_cli.presentation.figures.style import attribution_limit
from rle_cli.presentation.report import embedding
from rle_cli.presentation.report.matrix_view import matrix_views
from rle_cli.presentation.wording.checks import check_text
from rle_cli.presentation.wording.facts import facts
from rle_cli.presentation.wording.listings import texts_beside_parts
from rle_cli.presentation.wording.names import sentence
from rle_cli.presentation.wording.numbers import signed, with_error
from rle_cli.presentation.wording.pairs import interaction_name, interactions_by_heading, no_pairs_text, pair_text
from rle_cli.presentation.wording.prediction import sum_text, unit_text
from rle_cli.results.explanation import CheckedEdit, Explanation
from rle_cli.results.result import Result

View = dict[str, Any]

# Rows in a list of pairs.
_PAIRS_OF_PARTS = 8
_PAIRS_OF_REGIONS = 10


def detail(result: Result, folder: str, side: int, scores: Scores | None) -> View:
    """Its pictures are at most `side` pixels on their longer side."""
    explanation = result.explanation
    provenance = explanation.provenance
    limit = attribution_limit(explanation) if result.picture is None else heat_limit(result)
    texts = texts_beside_parts(explanation)
    return {
        "summary": printable(explanation.summary or ""),
        "facts": [*facts(explanation), printable(provenance.model.name), f"seed {provenance.seed}", printable(folder)],
        "overlay": _overlay(result, limit, side),
        "parts": _parts(explanation, limit),
        "limit": signed(limit),
        "unit": unit_text(explanation),
        "sum": sum_text(explanation),
        "texts": [{"heading": printable(heading, 60), "text": printable(text)} for heading, text in texts],
        "regions": _regions(result, explanation.regions, side) if explanation.regions else None,
        "matrices": matrix_views(explanation),
        "listings": _listings(explanation),
        "noPairs": no_pairs_text(explanation),
        "checks": [_check(explanation, check) for check in explanation.checks],
        "scores": _scores(scores) if scores else [],
    }


def _overlay(result: Result, limit: float, side: int) -> View:
    """Which of the page's overlays shows the parts, and what else that one needs. Bars suit any kind of field."""
    explanation = result.explanation
    if result.picture is not None and result.heatmap is not None:
        photo = embedding.photo(result.picture, side)
        return {"kind": "picture", "picture": photo, "tint": embedding.tint(result.heatmap, limit, side)}
    if explanation.text:
        return {"kind": "words", "rightToLeft": is_right_to_left(explanation.text.text)}
    figures = FIGURES.get(explanation.input.modality)
    if figures and figures.overlay and not explanation.row:  # a plugin's plot, which the page cannot draw itself
        return {"kind": "bars", "plot": embedding.png(draw_picture(result, "overlay", "png"))}
    return {"kind": "bars"}


def _parts(explanation: Explanation, limit: float) -> list[View]:
    """`share` is a part's attribution as a share of the one that gets full colour."""
    effects = explanation.effects
    shares = np.round(np.array(effects.attributions) / limit, 4).tolist()
    errors = effects.errors
    parts = []
    for part, name in enumerate(explanation.parts):
        effect = with_error(effects.attributions[part], errors[part])
        view = {"name": printable(name, 400), "share": shares[part], "effect": effect}
        if explanation.part_fields:
            view["field"] = printable(explanation.part_fields[part], 40)
        if explanation.row:
            view["value"] = printable(explanation.row.values[part], 60) or "(empty)"
        parts.append(view)
    return parts


def _regions(result: Result, regions: RegionsSection, side: int) -> View:
    """A region's `left` and `top` place its letter, in percent of the picture."""
    explanation = result.explanation
    region_map = np.asarray(result.region_map)
    height, width = region_map.shape
    places = (100 * (label_places(region_map) + 0.5) / (width, height)).round(1).tolist()
    items = [
        {
            "name": printable(region.name, 10),
            "area": f"{region.area:.0%}",
            "effect": with_error(region.effect, region.stderr),
            "left": left,
            "top": top,
        }
        for region, (left, top) in zip(regions.items, places, strict=True)
    ]
    pairs = [
        {"name": pair_text(explanation, pair), "effect": with_error(pair.value, pair.stderr)}
        for pair in explanation.shown_interactions[:_PAIRS_OF_REGIONS]
    ]
    return {"outlines": embedding.outlines(region_map, side), "items": items, "pairs": pairs}


def _listings(explanation: Explanation) -> list[View]:
    listings = []
    for heading, interactions in interactions_by_heading(explanation).items():
        pairs = [
            {
                "name": interaction_name(explanation, interaction),
                "effect": with_error(interaction.value, interaction.stderr),
                "members": interaction.members,
            }
            for interaction in interactions[:_PAIRS_OF_PARTS]
        ]
        listings.append({"heading": heading, "pairs": pairs})
    return listings


def _check(explanation: Explanation, check: CheckedEdit) -> View:
    view = {"sentence": sentence(check_text(explanation, check))}
    if isinstance(check.edited, EditedText):
        view["text"] = printable(check.edited.text)
    return view


def _scores(scores: Scores) -> list[View]:
    values = {title: getattr(scores, measure) for measure, title in MEASURES.items()}
    return [{"measure": title, "score": f"{value:.3f}"} for title, value in values.items() if value is not None]
