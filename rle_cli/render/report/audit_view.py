"""What the page shows of an audit."""

import contextlib
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from rle_cli.modalities.text.words import word_spans
from rle_cli.plaintext import printable
from rle_cli.render.report import embedding
from rle_cli.render.report.overview import Sets
from rle_cli.results import audit_wording
from rle_cli.results.audit_wording import class_text
from rle_cli.results.findings import AUDIT_FOLDER, Audit, Confusion, EditedInput, Finding
from rle_cli.results.numbers import counted, with_error

_AROUND = 70  # characters on each side of an edited word
_EXAMPLE_SIDE = 160
_STALE = "Some of the results that this audit rests on have been replaced or deleted since; run rle audit again."


def audit_view(audit: Audit, root: Path, cards: list[dict[str, Any]], sets: Sets) -> dict[str, Any]:
    """Adds to `sets` those that its links select, and marks the cards that are mistakes."""
    numbers = {card["key"]: number for number, card in enumerate(cards)}
    card_of = {name: numbers[folder] for name, folder in audit.results.items() if folder in numbers}
    is_stale = sum(cards[number]["status"] == "current" for number in card_of.values()) < len(audit.results)

    def link(key: str, title: str, names: list[str], text: str) -> list[list[str]]:
        sets[key] = title, [card_of[name] for name in names if name in card_of]
        return [[key, text]] * bool(names)

    def view(finding: Finding) -> dict[str, Any]:
        name, key = audit_wording.finding_name(finding), printable(f"{finding.kind}/{finding.name}/{finding.class_}")
        links = link(key, f"with {name}", finding.inputs, f"Show the {counted(len(finding.inputs), 'input')}")
        mistakes = f"Show the {counted(len(finding.mistakes), 'mistake')}"
        links += link(f"{key}/mistakes", f"wrong, with {name}", finding.mistakes, mistakes)
        known = [one for one in finding.examples if one.input in card_of]
        return {
            "name": name.removeprefix("the "),
            "class": class_text(finding.class_),
            "effect": with_error(finding.effect, finding.stderr),
            "flipRate": finding.flip_rate,
            "counts": [len(finding.inputs), len(finding.mended)],
            "confirmed": finding.confirmed,
            "evidence": audit_wording.evidence(finding),
            "links": links,
            "examples": [_example(finding, one, root, cards[card_of[one.input]]) for one in known],
        }

    mistakes = audit.confusion.mistakes if audit.confusion else []
    for name in mistakes:
        if name in card_of:
            cards[card_of[name]]["wrong"] = True
    return {
        "headline": f"{audit_wording.headline(audit)} {audit_wording.CAVEAT}",
        "model": printable(audit.model),
        "scale": audit.scale,
        "notes": [_STALE] * is_stale + [printable(note) for note in audit.notes],
        "findings": [view(finding) for finding in audit.findings],
        "mistakes": audit.confusion and audit_wording.mistakes_text(audit, audit.confusion),
        "mistakeLinks": link("mistakes", "wrong", mistakes, f"Show all {counted(len(mistakes), 'mistake')}"),
        "confusion": audit.confusion and _confusion(audit.confusion, {n: cards[n] for n in card_of.values()}, sets),
    }


def _confusion(confusion: Confusion, cards: dict[int, dict[str, Any]], sets: Sets) -> list[Any]:
    """The header, and rows of cells. A count is a link: a set's key, its text, and whether it is of mistakes."""
    for number, card in cards.items():
        title = f"labelled {card['truth']} and taken for {class_text(card['answer'])}"
        sets.setdefault(printable(f"cell/{card['truth']}/{card['answer']}"), (title, []))[1].append(number)

    def cell(label: str, answer: str) -> Any:
        key, count = printable(f"cell/{label}/{answer}"), confusion.counts[label].get(answer, 0)
        return [key, f"{count:,}", confusion.class_of[label] not in (None, answer)] if key in sets else f"{count:,}"

    return list(audit_wording.confusion_table(confusion, cell))


def _example(finding: Finding, edited: EditedInput, root: Path, card: dict[str, Any]) -> dict[str, Any]:
    change = f"{class_text(edited.before)} → {class_text(edited.after)}"
    if edited.before == edited.after:
        change = f"{class_text(finding.class_)}: {edited.prediction_before:.3g} → {edited.prediction_after:.3g}"
    example = {"key": card["key"], "name": card["name"], "edit": edited.edit, "change": change}
    if edited.picture:
        with (
            contextlib.suppress(OSError),
            Image.open(root / AUDIT_FOLDER / Path(edited.picture).name, formats=["PNG"]) as image,
        ):
            example["picture"] = embedding.photo(np.asarray(image.convert("RGB")), _EXAMPLE_SIDE)
        return example
    marked = _marked(card["words"] if edited.edit == "remove" else edited.text or "", finding.members)
    return example | {"pieces": marked if finding.kind != "column" and marked else [printable(edited.text or "", 300)]}


def _marked(text: str, words: list[str]) -> list[str]:
    """The text around the words, cut so that every second piece is one of them."""
    edges = [edge for start, end in word_spans(text) if text[start:end].lower() in words for edge in (start, end)][:8]
    pieces = [text[start:end] for start, end in zip([0, *edges], [*edges, len(text)], strict=True)]
    for k in range(0, len(pieces), 2):
        head, tail = pieces[k][: _AROUND * (k > 0)], pieces[k][-_AROUND:] * (k < len(pieces) - 1)
        pieces[k] = f"{head}…{tail}" if len(pieces[k]) > len(head + tail) + 1 else pieces[k]
    return [printable(piece) for piece in pieces] if edges else []
