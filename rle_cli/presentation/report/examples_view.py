"""What shows an audit's finding: its cut-outs, and some of its edits before and after. `findings.js` lays them out."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from rle_cli.plaintext import printable
from rle_cli.presentation.report import embedding
from rle_cli.presentation.report.cards import Card
from rle_cli.presentation.report.marking import Piece, marked_edit, marked_words
from rle_cli.presentation.wording.prediction import class_text
from rle_cli.results.findings import EditedInput, Finding

View = dict[str, Any]

_AROUND = 70  # characters on each side of an edited word
_PICTURE_SIDE = 200
_OF_ROWS = ("column", "value")


def cutout_views(finding: Finding, folder: Path, cards: Mapping[str, Card]) -> list[View]:
    """Each with the patch that was pasted for comparison. `cards` are by their inputs' names."""
    views = []
    for cutout in finding.cutouts:
        picture = _picture(folder, cutout.picture)
        if picture:
            control = _picture(folder, cutout.control)
            views.append(_source(cutout.input, cards) | {"picture": picture, "control": control})
    return views


def example_views(finding: Finding, folder: Path, cards: Mapping[str, Card], is_of_rows: bool) -> list[View]:
    """They stand alone, since most audited inputs have no explanation."""
    is_of_rows = is_of_rows or finding.kind in _OF_ROWS
    views = []
    for edited in finding.examples:
        view = _source(edited.input, cards) | {"action": _action(finding, edited, is_of_rows)}
        label = class_text(edited.class_ or finding.class_)
        view["change"] = f"{label}: {edited.prediction_before:.3g} → {edited.prediction_after:.3g}"
        if edited.before != edited.after:
            view["flip"] = f"{class_text(edited.before)} → {class_text(edited.after)}"
        if edited.picture:
            view["before"] = _picture(folder, edited.picture_before)
            view["after"] = _picture(folder, edited.picture)
        elif is_of_rows:
            view["pieces"] = _row_pieces(edited)
        else:
            view["pieces"] = _text_pieces(finding, edited, cards.get(edited.input))
        views.append(view)
    return views


def _source(name: str, cards: Mapping[str, Card]) -> View:
    """The input's name, and the key of its result if it has one."""
    card = cards.get(name, {})
    return {"name": card.get("name", printable(name, 200)), "key": card.get("key")}


def _action(finding: Finding, edited: EditedInput, is_of_rows: bool) -> str:
    is_removal = edited.edit == "remove"
    if is_of_rows:
        return "Given its usual value" if is_removal else "Given this value"
    if finding.kind == "property":
        return "Undone" if is_removal else "Changed"
    if edited.picture:
        return "Covered" if is_removal else "Pasted in"
    return "Taken out" if is_removal else "Put in"


def _row_pieces(edited: EditedInput) -> list[Piece]:
    after: Piece = {"text": printable(edited.text or "", 300), "mark": "ins"}
    if edited.text_before is None:
        return [after]
    return [{"text": printable(edited.text_before, 300), "mark": None}, {"text": " → ", "mark": None}, after]


def _text_pieces(finding: Finding, edited: EditedInput, card: Card | None) -> list[Piece]:
    text = edited.text or ""
    if edited.text_before is not None:
        return marked_edit(edited.text_before, text, _AROUND)
    # An audit of an earlier release has only the edited text. The input's result has the other.
    if edited.edit == "remove" and card:
        return marked_words(card["words"], finding.members, "del", _AROUND)
    return marked_words(text, finding.members, "ins", _AROUND)


def _picture(folder: Path, name: str | None) -> str | None:
    """None if it has been deleted. What is transparent in a cut-out is shown on grey."""
    if name is None:
        return None
    try:
        with Image.open(folder / Path(name).name, formats=["PNG"]) as image:
            on_grey = Image.alpha_composite(Image.new("RGBA", image.size, "grey"), image.convert("RGBA"))
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
    return embedding.photo(np.asarray(on_grey.convert("RGB")), _PICTURE_SIDE)
