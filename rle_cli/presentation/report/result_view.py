"""What the page knows of one result. Numbers are worded here, as they are in the terminal."""

from typing import Any

import numpy as np

from rle_cli.analysis.evaluation import MEASURES, Scores
from rle_cli.core import cell_share
from rle_cli.plaintext import is_right_to_left, printable
from rle_cli.render.image.regions import label_places
from rle_cli.render.image.tint import heat_limit
from rle_cli.render.report import embedding
from rle_cli.render.style import colour_limit
from rle_cli.results import wording
from rle_cli.results.numbers import amount, counted, signed, two_places, with_error
from rle_cli.results.record import Matrix, Record, Relation
from rle_cli.results.result import Result
from rle_cli.results.summary import check_text, pair_text, sentence, shown_pairs

_LARGEST_MATRIX, _MOST_UNTESTED_CELLS = 50, 300
_LISTED = 8


def card(record: Record, key: str, is_latest: bool, scores: Scores | None) -> dict[str, Any]:
    """What the gallery searches, sorts and filters by."""
    fidelity = record.regions_fidelity if record.regions else record.fidelity
    facts = [record.method, counted(len(shown_pairs(record)), "pair")]
    facts += [] if fidelity is None else [f"R² {two_places(fidelity)}"]
    return {
        "key": printable(key),
        "name": printable(wording.input_name(record)),
        "status": "current" if is_latest else "superseded",
        "label": wording.short_label(record),
        "truth": record.label and printable(record.label),
        "answer": record.top_class.label,
        "headline": wording.prediction_text(record),
        "prediction": record.prediction,
        "fidelity": fidelity,
        "method": record.method,
        "model": printable(record.model.name),
        "warnings": [printable(warning) for warning in record.warnings],
        "pairs": len(shown_pairs(record)),
        "facts": facts + ([f"IROF {two_places(scores.irof)}"] if scores else []),
        "words": record.text or " ".join(record.values or ()),
    }


def failed_card(name: str, error: str) -> dict[str, Any]:
    return {"name": printable(name, 4000), "error": printable(error), "status": "failed"}


def detail(result: Result, folder: str, side: int, scores: Scores | None) -> dict[str, Any]:
    """What is parsed only when a result comes into view."""
    record, errors = result.record, result.record.stderr or [0] * len(result.record.parts)
    limit = colour_limit(record, record.attributions, record.stderr) if result.picture is None else heat_limit(result)
    return {
        "modality": record.modality,
        "summary": record.summary and printable(record.summary),
        "parts": [printable(part, 400) for part in record.parts],
        "rightToLeft": is_right_to_left(record.text or ""),
        "fields": record.fields and [printable(field, 40) for field in record.fields],
        "values": record.values and [printable(value, 60) or "(empty)" for value in record.values],
        "shares": np.round(np.array(record.attributions) / limit, 4).tolist(),
        "effects": [with_error(*one) for one in zip(record.attributions, errors, strict=True)],
        "limit": signed(limit),
        "unit": wording.unit_text(record),
        "sum": _sum(record),
        "matrices": [
            _matrix(record, *one) for one in record.pair_matrices()[::-1] if record.pairs or not record.regions
        ],
        "listings": [
            [
                heading,
                [
                    [wording.interaction_name(record, one), with_error(one.value, one.stderr), one.members]
                    for one in found[:_LISTED]
                ],
            ]
            for heading, found in wording.interactions_by_heading(record).items()
        ],
        "checks": [[sentence(check_text(record, one)), one.text and printable(one.text)] for one in record.checks],
        "texts": _texts(record),
        "noPairs": wording.no_pairs_text(record) if record.relations else "This method has no pairs.",
        "facts": [*wording.facts(record), printable(record.model.name), f"seed {record.seed}", printable(folder)],
        "scores": [
            [title, f"{value:.3f}"]
            for key, title in MEASURES.items()
            if (value := getattr(scores, key, None)) is not None
        ],
        "picture": None if result.picture is None else embedding.photo(result.picture, side),
        "tint": None if result.picture is None else embedding.tint(result.heatmap, limit, side),
        "regions": record.regions and _regions(result, side),
    }


def _sum(record: Record) -> str | None:
    if record.baseline is None:
        return None
    total = sum(record.attributions)
    parts = f"Baseline {amount(record.baseline)} {'−' if total < 0 else '+'} {amount(abs(total))} from the parts"
    return f"{parts} = {amount(record.baseline + total)}. The model gives {amount(record.output)}."


def _texts(record: Record) -> list[list[str]]:
    """Headings and texts that are no parts: fixed fields, and a language model's answer."""
    texts = [
        (f"{name} (fixed)", text)
        for name, text in (record.field_texts or {}).items()
        if name not in (record.fields or ())
    ]
    texts += [("The answer", record.answer)] if record.answer else []
    for number, one in enumerate(record.answer_sentences or (), 1):
        source = record.parts[int(np.argmax(one.attributions))]
        texts.append((f"Its sentence {number}", f"“{one.text}” rests most on “{source}”"))
    return [[printable(heading, 60), printable(text)] for heading, text in texts]


def _regions(result: Result, side: int) -> dict[str, Any]:
    record = result.record
    places = (100 * (label_places(result.regions) + 0.5) / result.regions.shape[::-1]).round(1).tolist()
    return {
        "outlines": embedding.outlines(result.regions, side),
        "list": [
            [printable(region.name, 10), f"{region.area:.0%}", with_error(region.effect, region.stderr), place]
            for region, place in zip(record.regions or (), places, strict=True)
        ],
        "pairs": [[pair_text(record, pair), with_error(pair.value, pair.stderr)] for pair in shown_pairs(record)[:10]],
    }


def _matrix(record: Record, kind: Relation, values: Matrix, stderr: Matrix | None) -> dict[str, Any]:
    """The cells that are coloured, and the parts that get a row: in a long input, those of the strongest cells."""
    whole = 1 / cell_share(kind, kind == record.relation)  # as the lists give a pair
    cells = [(*pair.parts, pair.value, pair.stderr) for pair in record.pairs if pair.kind == kind]
    limit = colour_limit(record, [value for _, _, value, _ in cells])
    if stderr is None and record.signal:
        rows, columns = np.triu_indices(len(values), 1)
        strongest = np.argsort(-np.abs(values)[rows, columns], kind="stable")[:_MOST_UNTESTED_CELLS]
        cells = [(int(rows[k]), int(columns[k]), values[rows[k]][columns[k]], None) for k in strongest]
    paired = (part for cell in sorted(cells, key=lambda cell: -abs(cell[2])) for part in cell[:2])
    ranked = list(dict.fromkeys([*paired, *wording.strongest_parts(record, _LARGEST_MATRIX // 4)]))
    return {
        "kind": kind,
        "rows": list(range(len(values))) if len(values) <= _LARGEST_MATRIX else sorted(ranked[: _LARGEST_MATRIX // 2]),
        "cells": [
            [a, b, round(value / limit, 2), with_error(whole * value, error and whole * error)]
            for a, b, value, error in cells
        ],
        "blank": "too small to show" + ", or within the noise" * (stderr is not None and not record.exact),
        "limit": signed(whole * limit),
    }
