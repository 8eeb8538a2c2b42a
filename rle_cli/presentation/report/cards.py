"""The gallery's cards: what the page searches, sorts and filters by."""

from typing import Any, TypedDict

from rle_cli.evaluation.scores import Scores
from rle_cli.modalities.base import MODALITIES
from rle_cli.plaintext import printable
from rle_cli.presentation.wording.facts import brief_facts, shown_fidelity
from rle_cli.presentation.wording.names import input_name
from rle_cli.presentation.wording.numbers import two_places
from rle_cli.presentation.wording.prediction import claim_text, class_text, prediction_text, short_label
from rle_cli.results.explanation import Explanation
from rle_cli.results.findings import Audit
from rle_cli.results.identity import column_names

Card = dict[str, Any]


class CardSet(TypedDict):
    """Cards that a link can select."""

    title: str  # goes on from "Only those"
    cards: list[int]  # by their numbers


Sets = dict[str, CardSet]  # by the keys that links name


def card(explanation: Explanation, key: str, is_latest: bool, scores: Scores | None) -> Card:
    """A result's card. `key` names it in the page's address."""
    facts = brief_facts(explanation)
    if scores:
        facts.append(f"IROF {two_places(scores.irof)}")
    prediction = explanation.prediction
    headline = prediction_text(explanation)
    if prediction.against:
        headline += f"; why {claim_text(explanation)}"
    truth = explanation.input.label
    return {
        "key": printable(key),
        "name": printable(input_name(explanation)),
        "input": explanation.input.name,
        "modality": explanation.input.modality,
        "isRow": explanation.row is not None,
        "isPlain": prediction.against is None and prediction.target == prediction.top_class,
        "status": "current" if is_latest else "superseded",
        "label": short_label(explanation),
        "truth": printable(truth) if truth else None,
        "answer": explanation.prediction.top_class.label,
        "headline": headline,
        "prediction": explanation.prediction.value,
        "fidelity": shown_fidelity(explanation),
        "method": explanation.provenance.method,
        "model": printable(explanation.provenance.model.name),
        "warnings": [printable(notice.message) for notice in explanation.notices],
        "pairs": len(explanation.shown_interactions),
        "facts": facts,
        "words": _searched_words(explanation),
        "columns": _searched_columns(explanation),
    }


def audited_card(audit: Audit, name: str, explained: Card | None) -> Card:
    """The card of an input that an audit has the model's answer to, and no explanation of. `explained` is another's."""
    answer = audit.answers[name]
    modality = MODALITIES.get(explained["modality"]) if explained else None
    label = class_text(modality.short_label(answer) if modality else answer)
    prediction = audit.predictions.get(name)
    headline = label
    if prediction is not None:
        headline = f"{label} = {prediction:,.7g}" if audit.scale == "raw" else f"{label}, probability {prediction:.3g}"
    truth = audit.true_labels.get(name)
    return {
        "name": _with_id(name, audit.ids.get(name)),
        "status": "audited",
        "label": label,
        "truth": printable(truth) if truth else None,
        "answer": answer,
        "headline": headline,
        "prediction": prediction,
    }


def failed_card(name: str, error: str, row_id: str | None = None) -> Card:
    """The card of an input that has no result."""
    return {"name": _with_id(name, row_id), "error": printable(error), "status": "failed"}


def _with_id(name: str, row_id: str | None) -> str:
    return printable(name if row_id is None else f"{row_id} ({name})", 4000)


def _searched_words(explanation: Explanation) -> str:
    if explanation.text:
        return explanation.text.text
    if explanation.row:
        cells = zip(explanation.parts, explanation.row.values, strict=True)
        return " ".join(f"{column}={value}" for column, value in cells)
    if explanation.regions:
        return " ".join(region.name for region in explanation.regions.items)
    return ""


def _searched_columns(explanation: Explanation) -> list[str]:
    """Those that its texts were read from."""
    fields = (explanation.text and explanation.text.field_texts) or {}
    return list(dict.fromkeys([*column_names(explanation.input.name, explanation.provenance.settings), *fields]))
