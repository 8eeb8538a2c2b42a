"""The gallery's cards: what the page searches, sorts and filters by."""

from typing import Any, TypedDict

from rle_cli.evaluation.scores import Scores
from rle_cli.plaintext import printable
from rle_cli.presentation.wording.facts import brief_facts, shown_fidelity
from rle_cli.presentation.wording.names import input_name
from rle_cli.presentation.wording.numbers import two_places
from rle_cli.presentation.wording.prediction import prediction_text, short_label
from rle_cli.results.explanation import Explanation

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
    truth = explanation.input.label
    return {
        "key": printable(key),
        "name": printable(input_name(explanation)),
        "status": "current" if is_latest else "superseded",
        "label": short_label(explanation),
        "truth": printable(truth) if truth else None,
        "answer": explanation.prediction.top_class.label,
        "headline": prediction_text(explanation),
        "prediction": explanation.prediction.value,
        "fidelity": shown_fidelity(explanation),
        "method": explanation.provenance.method,
        "model": printable(explanation.provenance.model.name),
        "warnings": [printable(notice.message) for notice in explanation.notices],
        "pairs": len(explanation.shown_interactions),
        "facts": facts,
        "words": _searched_words(explanation),
    }


def failed_card(name: str, error: str) -> Card:
    """The card of an input that has no result."""
    return {"name": printable(name, 4000), "error": printable(error), "status": "failed"}


def _searched_words(explanation: Explanation) -> str:
    if explanation.text:
        return explanation.text.text
    if explanation.row:
        return " ".join(explanation.row.values)
    return ""
