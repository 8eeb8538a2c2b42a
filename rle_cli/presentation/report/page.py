"""report.html: every result of a folder in one page that needs no network."""

import base64
import hashlib
import json
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from rle_cli import __version__
from rle_cli.errors import InputError
from rle_cli.evaluation.scores import stored_scores
from rle_cli.plaintext import printable
from rle_cli.presentation.report.audit_view import audit_view
from rle_cli.presentation.report.cards import Card, card, failed_card
from rle_cli.presentation.report.overview import Overview
from rle_cli.presentation.report.result_view import detail
from rle_cli.results.archive import open_archive
from rle_cli.results.files import read_result
from rle_cli.results.findings import AUDIT_FOLDER, read_audit
from rle_cli.results.signatures import is_audit_folder

_SCRIPTS = ("nodes.js", "matrix.js", "overlays.js", "result.js", "overview.js", "gallery.js")
# The longest side of a picture in the page, by how many results it may hold.
_PICTURE_SIDES = ((300, 336), (1500, 224))
_SMALLEST_SIDE = 128


def build_report(root: Path) -> tuple[str, list[str]]:
    """The page, and what could not be read."""
    archive = open_archive(root)
    overview = Overview()
    cards: list[Card] = []
    details: list[Markup] = []
    unreadable = list(archive.unreadable)
    side = next((side for most, side in _PICTURE_SIDES if len(archive.results) <= most), _SMALLEST_SIDE)
    for stored in archive.results:
        try:
            result = read_result(stored.folder)
        except InputError as error:
            unreadable.append(str(error))
            continue
        key = stored.folder.relative_to(root).as_posix()
        scores = stored_scores(stored.folder)
        if stored.is_models_latest:
            overview.add(result, scores, len(cards))
        cards.append(card(result.explanation, key, stored.is_models_latest, scores))
        details.append(_script_data(detail(result, stored.folder.name, side, scores)))
    audit = None
    if is_audit_folder(root / AUDIT_FOLDER):
        try:
            audit = read_audit(root)
        except InputError as error:
            unreadable.append(str(error))
    failed_cards = [failed_card(name, error) for name, error in archive.failures]
    failed_cards += [failed_card("unreadable result", problem) for problem in unreadable]
    view = audit_view(audit, root, cards, overview.sets) if audit else None
    current_audit = None if view and view["outdated"] else audit
    index = {
        "audit": view,
        "panels": overview.panels(current_audit),
        "sets": overview.sets,
        "cards": cards + failed_cards,
    }
    return _page(printable(root.resolve().name), _script_data(index), details), unreadable


def _page(title: str, index: Markup, details: list[Markup]) -> str:
    assets = resources.files(__package__)
    template = (assets / "report.html").read_text(encoding="utf-8")
    style = (assets / "report.css").read_text(encoding="utf-8")
    scripts = [(assets / name).read_text(encoding="utf-8") for name in _SCRIPTS]
    script = "\n".join(['"use strict";', *scripts])
    # The page's content security policy lets no other script run.
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    values = {"title": title, "version": __version__, "index": index, "details": details}
    page = jinja2.Environment(autoescape=True).from_string(template)
    return page.render(values, style=Markup(style), script=Markup(script), script_hash=script_hash)


def _script_data(value: Any) -> Markup:
    """JSON that cannot end its script element."""
    return Markup(json.dumps(value, separators=(",", ":")).replace("<", "\\u003c"))
