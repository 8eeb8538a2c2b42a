"""Texts, cut into words, phrases or sentences."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from rle_cli import limits
from rle_cli.core import Array, Example, Item, Schema
from rle_cli.errors import UsageError
from rle_cli.modalities.base import MODALITIES, Feed, Modality, Scoring, Viewer
from rle_cli.modalities.table import is_table_file
from rle_cli.modalities.text import reading
from rle_cli.modalities.text.words import READABLE_PARTS, Words, cut
from rle_cli.notices import Notice
from rle_cli.settings import Settings


class Texts(Modality[str]):
    name = "text"
    default_model = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    fills = ("delete", "mask")
    options = ("unit",)
    trial_calls = 8
    has_empty_input = True

    def claims(self, path: Path, settings: Settings, named: bool) -> bool:
        suffix = path.suffix.lower()
        if named and suffix == ".md":  # in a folder, it is more often a note than an input
            return True
        return is_table_file(path, named) or suffix in (".jsonl", ".ndjson") if settings.column else suffix == ".txt"

    def reader(self, settings: Settings, schema: Schema, background: Any) -> Callable[[Path], list[Item]]:
        return lambda path: reading.file_items(path, settings)

    def typed_items(self, settings: Settings) -> list[Item]:
        items = [reading.text_item(text) for text in dict.fromkeys(settings.text)]
        return items + (reading.standard_input(settings) if "-" in settings.inputs else [])

    def cut(self, content: str, model: Viewer, settings: Settings, is_fine: bool) -> Words:
        text = model.prepare(content)
        spans, unit = cut(text, settings.unit, limits.WORD_PARTS if is_fine else READABLE_PARTS)
        mask = None
        if settings.reference == "mask":
            mask = _mask_token(model)
            if mask is None:
                raise UsageError("--reference mask needs a model whose tokenizer has a mask token; use delete")
        words = Words(text, spans, mask)
        if text != content:
            kept = f"its first {len(text):,} of {len(content):,} characters were explained"
            words.notices += (Notice("window", f"The text is longer than the model's window; {kept}."),)
        if settings.unit == "auto" and unit != "word":
            words.is_grouped = True
            grouped = f"its words were grouped into {len(spans)} phrases"
            words.notices += (Notice("grouped", f"The text is long, so {grouped}; --unit changes that."),)
        return words

    def feed(self, settings: Settings, schema: Schema) -> Feed:
        return Feed(128)

    def cost(self, example: Example[str]) -> float:
        return min(len(example.content), 2000) + 10  # up to about what a model's window holds

    def for_scoring(self, parts: Words, attributions: Array, heatmap: None, model: Viewer) -> Scoring:
        # Every method is scored on the same parts: a phrase's words share its attribution.
        spans = cut(parts.original, "auto")[0] if parts.is_grouped else parts.spans
        owners = parts.places[:, 0].searchsorted([start for start, _ in spans], "right") - 1
        deleted, mask = Words(parts.original, spans), _mask_token(model)
        masked = Words(parts.original, spans, mask) if mask else None
        return Scoring(attributions[owners] / np.bincount(owners)[owners], deleted, deleted, masked)

    def shared_name(self, part: str) -> str:
        return part.casefold()


def _mask_token(model: Viewer) -> str | None:
    return getattr(model.tokenizer, "mask_token", None) or getattr(model.tokenizer, "unk_token", None)


TEXT = MODALITIES.add(Texts.name, Texts())
