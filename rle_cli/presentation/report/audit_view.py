"""What the page shows of an audit. `overview.js` lays it out."""

import contextlib
import itertools
import math
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from rle_cli.audit.text import Phrase
from rle_cli.plaintext import printable
from rle_cli.presentation.report import embedding
from rle_cli.presentation.report.cards import Card, Sets
from rle_cli.presentation.wording import audit as audit_wording
from rle_cli.presentation.wording.numbers import counted, with_error
from rle_cli.presentation.wording.prediction import class_text
from rle_cli.results.explanation import Explanation
from rle_cli.results.files import read_explanation
from rle_cli.results.findings import AUDIT_FOLDER, Audit, Confusion, EditedInput, Finding, result_digest

_AROUND = 70  # characters on each side of an edited word
_MOST_MARKED = 4  # copies of it
_EXAMPLE_SIDE = 160
_ROUNDING = 1e-3  # by which one prediction may differ between batches


def audit_view(audit: Audit, root: Path, cards: list[Card], sets: Sets) -> dict[str, Any]:
    """The audit's panels. Adds to `sets` those that its links select, and marks the cards that are mistakes.

    An audit that is out of date says nothing of the cards: they may be another model's by now.
    """
    numbers = {card["key"]: number for number, card in enumerate(cards)}
    card_of = {name: numbers[folder] for name, folder in audit.results.items() if folder in numbers}
    is_current = _is_current(audit, root, cards, card_of)
    linked = _LinkedCards(root, cards, card_of if is_current else {}, sets)
    notes = [printable(note) for note in audit.notes]
    view = {
        "outdated": _why_outdated(audit, is_current),
        "headline": f"{audit_wording.headline(audit)} {audit_wording.CAVEAT}",
        "model": printable(audit.model),
        "scale": audit.scale,
        "gates": [{"status": gate.status, "text": printable(audit_wording.gate_text(gate))} for gate in audit.gates],
        "notes": notes,
        "findings": [linked.finding(finding) for finding in audit.findings],
        "mistakes": audit.confusion and audit_wording.mistakes_text(audit, audit.confusion),
        "mistakeLinks": [],
        "confusion": None,
    }
    if audit.confusion and is_current:
        view |= linked.mistakes(audit.confusion)
    return view


def _why_outdated(audit: Audit, is_current: bool) -> str | None:
    if audit.superseded:
        return audit_wording.SUPERSEDED
    return None if is_current else audit_wording.OUTDATED


def _is_current(audit: Audit, root: Path, cards: list[Card], card_of: dict[str, int]) -> bool:
    """Whether each result that it rests on is still its input's latest, and has the numbers that it had."""
    if len(card_of) < len(audit.results) or any(cards[number]["status"] != "current" for number in card_of.values()):
        return False
    folders = {name: root / folder for name, folder in audit.results.items()}
    if audit.result_digests:
        digests = {name: result_digest(read_explanation(folder)) for name, folder in folders.items()}
        return digests == audit.result_digests
    # An audit of an earlier release has no digests, but its examples hold what the model said of their inputs.
    return all(
        example.input in folders and _agrees(example, finding, read_explanation(folders[example.input]))
        for finding in audit.findings
        for example in finding.examples
    )


def _agrees(example: EditedInput, finding: Finding, explanation: Explanation) -> bool:
    if explanation.has_notice("random-model"):
        return True
    if example.before != explanation.prediction.top_class.label:
        return False
    if finding.class_ != explanation.target.label:
        return True
    return math.isclose(example.prediction_before, explanation.prediction.value, rel_tol=_ROUNDING, abs_tol=_ROUNDING)


class _LinkedCards:
    """The parts of the view that lead to the inputs' cards. `card_of` has each input's card, by the input's name."""

    def __init__(self, root: Path, cards: list[Card], card_of: dict[str, int], sets: Sets) -> None:
        self._root = root
        self._cards = cards
        self._card_of = card_of
        self._sets = sets

    def finding(self, finding: Finding) -> dict[str, Any]:
        name = audit_wording.finding_name(finding)
        key = printable(f"{finding.kind}/{finding.name}/{finding.class_}")
        inputs = f"Show the {counted(len(finding.inputs), 'input')}"
        mistakes = f"Show the {counted(len(finding.mistakes), 'mistake')}"
        links = self._links(key, f"with {name}", finding.inputs, inputs)
        links += self._links(f"{key}/mistakes", f"wrong, with {name}", finding.mistakes, mistakes)
        return {
            "name": name.removeprefix("the "),
            "label": class_text(finding.class_),
            "effect": with_error(finding.effect, finding.stderr),
            "flipRate": finding.flip_rate,
            "inputs": len(finding.inputs),
            "mended": len(finding.mended),
            "confirmed": finding.confirmed,
            "evidence": audit_wording.evidence(finding),
            "links": links,
            "examples": [self._example(finding, one) for one in finding.examples if one.input in self._card_of],
        }

    def mistakes(self, confusion: Confusion) -> dict[str, Any]:
        for name in self._card_of.keys() & confusion.mistakes:
            self._cards[self._card_of[name]]["wrong"] = True
        text = f"Show all {counted(len(confusion.mistakes), 'mistake')}"
        links = self._links("mistakes", "wrong", confusion.mistakes, text)
        return {"mistakeLinks": links, "confusion": self._confusion(confusion)}

    def _links(self, key: str, title: str, names: list[str], text: str) -> list[dict[str, str]]:
        """A link to the set of those inputs' cards, or none if there are no such cards."""
        numbers = [self._card_of[name] for name in names if name in self._card_of]
        self._sets[key] = {"title": title, "cards": numbers}
        return [{"set": key, "text": text}] if numbers else []

    def _confusion(self, confusion: Confusion) -> dict[str, Any]:
        """A table whose cells are texts, or links to the cards that they count."""
        for number in self._card_of.values():
            card = self._cards[number]
            title = f"labelled {card['truth']} and taken for {class_text(card['answer'])}"
            key = printable(f"cell/{card['truth']}/{card['answer']}")
            self._sets.setdefault(key, {"title": title, "cards": []})["cards"].append(number)

        def cell(label: str, answer: str) -> Any:
            key = printable(f"cell/{label}/{answer}")
            count = f"{confusion.counts[label].get(answer, 0):,}"
            if key not in self._sets:
                return count
            return {"set": key, "text": count, "isWrong": confusion.class_of[label] not in (None, answer)}

        header, rows = audit_wording.confusion_table(confusion, cell)
        return {"header": header, "rows": rows}

    def _example(self, finding: Finding, edited: EditedInput) -> dict[str, Any]:
        card = self._cards[self._card_of[edited.input]]
        change = f"{class_text(edited.before)} → {class_text(edited.after)}"
        if edited.before == edited.after:
            change = f"{class_text(finding.class_)}: {edited.prediction_before:.3g} → {edited.prediction_after:.3g}"
        example = {"key": card["key"], "name": card["name"], "edit": edited.edit, "change": change}
        if edited.picture:
            path = self._root / AUDIT_FOLDER / Path(edited.picture).name
            with contextlib.suppress(OSError), Image.open(path, formats=["PNG"]) as image:
                example["picture"] = embedding.photo(np.asarray(image.convert("RGB")), _EXAMPLE_SIDE)
            return example
        text = edited.text or ""
        pieces = []
        if finding.kind != "column":
            pieces = _marked(card["words"] if edited.edit == "remove" else text, finding.members)
        return example | {"pieces": pieces or [{"text": printable(text, 300), "isEdited": False}]}


def _marked(text: str, phrases: list[str]) -> list[dict[str, Any]]:
    """The phrases and the text around them, in pieces. Every second piece is a phrase."""
    spans = sorted(span for phrase in phrases if phrase.strip() for span in Phrase.of(phrase).spans(text))
    edges = sorted(edge for span in spans[:_MOST_MARKED] for edge in span)
    if not edges:
        return []
    pieces = [text[start:end] for start, end in itertools.pairwise([0, *edges, len(text)])]
    for position in range(0, len(pieces), 2):
        between = pieces[position]
        head = between[:_AROUND] if position > 0 else ""
        tail = between[-_AROUND:] if position < len(pieces) - 1 else ""
        if len(between) > len(head) + len(tail) + 1:
            pieces[position] = f"{head}…{tail}"
    return [{"text": printable(piece), "isEdited": position % 2 == 1} for position, piece in enumerate(pieces)]
