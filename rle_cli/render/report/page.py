"""report.html: every result of a folder in one page that needs no network."""

import base64
import hashlib
import io
import json
from importlib import resources
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup
from PIL import Image
from skimage.segmentation import find_boundaries

from rle_cli import __version__
from rle_cli.analysis.recurring import Recurring
from rle_cli.core import Array
from rle_cli.errors import InputError
from rle_cli.plaintext import printable
from rle_cli.render.image.regions import label_places, spotlit
from rle_cli.render.image.tint import heat_limit, tinted
from rle_cli.render.style import PALETTE, colour_limit
from rle_cli.results import wording
from rle_cli.results.archive import Archive
from rle_cli.results.files import read_result
from rle_cli.results.record import Interaction, Matrix, Record
from rle_cli.results.result import Result
from rle_cli.results.summary import pair_text, shown_pairs

_LARGEST_PICTURE = 336
_LARGEST_MATRIX = 200


def build_report(archive: Archive, title: str) -> tuple[str, list[str]]:
    """The page, and the results that could not be read."""
    details: list[Markup] = []
    cards, unreadable, recurring = [], list(archive.unreadable), Recurring()
    for stored in archive.results:
        try:
            result = read_result(stored.folder)
        except InputError as error:
            unreadable.append(str(error))
            continue
        cards.append(_card(result.record, stored.current) | {"detail": len(details)})
        details.append(_script_data(_detail(result, stored.folder.name)))
        if stored.current:
            recurring.add(result.record)
    failures = [*archive.failures, *(("unreadable result", problem) for problem in unreadable)]
    cards += [
        {"name": printable(name, 300), "error": printable(error), "status": "failed", "words": ""}
        for name, error in failures
    ]
    index = {
        "cards": cards,
        "recurring": recurring.tables(),
        "palette": PALETTE(np.linspace(0, 1, 65), bytes=True)[:, :3].tolist(),
    }
    assets = resources.files(__package__)
    template, style, script = (
        (assets / name).read_text(encoding="utf-8") for name in ("report.html", "report.css", "report.js")
    )
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    values = {"title": printable(title), "version": __version__, "index": _script_data(index), "details": details}
    page = jinja2.Environment(autoescape=True).from_string(template)
    return page.render(values, style=Markup(style), script=Markup(script), script_hash=script_hash), unreadable


def _script_data(value: Any) -> Markup:
    """JSON that cannot end its script element."""
    return Markup(json.dumps(value, separators=(",", ":")).replace("<", "\\u003c"))


def _card(record: Record, current: bool) -> dict[str, Any]:
    """What the gallery searches, sorts and filters by."""
    return {
        "name": printable(record.input, 300),
        "status": "current" if current else "superseded",
        "label": wording.short_label(record),
        "headline": wording.prediction_text(record),
        "prediction": record.prediction,
        "fidelity": record.regions_fidelity if record.regions else record.fidelity,
        "method": record.method,
        "warnings": [printable(warning) for warning in record.warnings],
        "pairs": len(shown_pairs(record)),
        "words": record.text or " ".join(record.values or ()),
    }


def _detail(result: Result, folder: str) -> dict[str, Any]:
    """What is parsed only when a result comes into view."""
    record = result.record
    detail: dict[str, Any] = {
        "modality": record.modality,
        "summary": record.summary and printable(record.summary),
        "parts": [printable(part, 120) for part in record.parts],
        "fields": record.fields and [printable(field, 40) for field in record.fields],
        "values": record.values and [printable(value, 40) for value in record.values],
        "attributions": _short(record.attributions),
        "stderr": record.stderr and _short(record.stderr),
        "limit": colour_limit(record, record.attributions, record.stderr),
        "unit": wording.unit_text(record),
        "matrices": [
            _matrix(record, *matrix) for matrix in record.pair_matrices()[::-1] if len(record.parts) <= _LARGEST_MATRIX
        ],
        "pairs": [
            pair.model_dump(exclude={"directed"}) | {"name": wording.pair_name(record, pair)}
            for pair in record.pairs[:200]
        ],
        "listings": [
            [heading, [_listed(record, one) for one in found[:8]]]
            for heading, found in wording.interactions_by_heading(record).items()
        ],
        "edits": [[check.edit, printable(check.text)] for check in record.checks if check.text is not None],
        "noPairs": wording.no_pairs_text(record) if record.relations else "This method has no pairs.",
        "facts": [*wording.facts(record), printable(record.model.name), f"seed {record.seed}", printable(folder)],
    }
    if result.picture is not None:
        detail |= {
            "limit": heat_limit(result),
            "picture": _data_url(result.picture),
            "overlay": _data_url(tinted(result)),
        }
    if record.regions:
        detail |= {"regions": _regions(result)} | ({} if record.pairs else {"matrices": []})
    return detail


def _listed(record: Record, one: Interaction) -> list[Any]:
    return [wording.interaction_name(record, one), one.value, one.stderr, one.members]


def _regions(result: Result) -> dict[str, Any]:
    record, picture = result.record, spotlit(result.picture, result.regions)
    picture[find_boundaries(result.regions)] = 255
    places = 100 * (label_places(result.regions) + 0.5) / result.regions.shape[::-1]
    named = zip(record.regions or (), places.round(1).tolist(), strict=True)
    return {
        "picture": _data_url(picture),
        "list": [region.model_dump() | {"place": place} for region, place in named],
        "pairs": [[pair_text(record, pair), pair.value, pair.stderr] for pair in shown_pairs(record)],
    }


def _matrix(record: Record, kind: str, values: Matrix, stderr: Matrix | None) -> dict[str, Any]:
    """The cells on and above the diagonal, row by row."""
    upper = np.triu_indices(len(values))
    return {
        "kind": kind,
        "values": _short(np.array(values)[upper]),
        "stderr": stderr and _short(np.array(stderr)[upper]),
        "limit": colour_limit(record, [pair.value for pair in record.pairs if pair.kind == kind]),
    }


def _short(values: Array | list[float]) -> list[float]:
    return [float(f"{value:.3g}") for value in np.asarray(values).tolist()]


def _data_url(pixels: Array) -> str:
    image, buffer = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail((_LARGEST_PICTURE, _LARGEST_PICTURE))
    image.save(buffer, "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
