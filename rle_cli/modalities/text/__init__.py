"""Texts, cut into words, phrases or sentences."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from rle_cli import limits
from rle_cli.core import Array, Example, Item, Schema
from rle_cli.errors import UsageError
from rle_cli.modalities.base import MODALITIES, Feed, Modality, Scoring, Viewer
from rle_cli.modalities.table import as_rows, is_frame, is_table_file
from rle_cli.modalities.text import reading
from rle_cli.modalities.text.cutting import TextParts, parts_of, within_window
from rle_cli.modalities.text.fields import Fields
from rle_cli.modalities.text.words import READABLE_PARTS
from rle_cli.notices import Notice
from rle_cli.settings import Settings, Unit


class Texts(Modality[str | Fields]):
    name = "text"
    default_model = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    fills = ("delete", "mask")
    options = ("unit",)
    trial_calls = 8
    has_empty_input = has_templates = True

    def claims(self, path: Path, settings: Settings, named: bool) -> bool:
        suffix = path.suffix.lower()
        if named and suffix == ".md":  # in a folder, it is more often a note than an input
            return True
        return is_table_file(path, named) or suffix in (".jsonl", ".ndjson") if settings.column else suffix == ".txt"

    def reader(self, settings: Settings, schema: Schema, background: Any) -> Callable[[Path], list[Item]]:
        return reading.Reader(settings).file_items

    def typed_items(self, settings: Settings) -> list[Item]:
        return (
            reading.Reader(settings).typed_items() if settings.text or settings.pair or "-" in settings.inputs else []
        )

    def has_rows(self, settings: Settings) -> bool:
        return bool(settings.column)

    def holds(self, given: object, settings: Settings) -> bool:
        return isinstance(given, dict) or (is_frame(given) and bool(settings.column))

    def items_of(self, given: Any, settings: Settings, schema: Schema, background: Any) -> list[Item]:
        reader = reading.Reader(settings)
        return [reader.mapping_item(given)] if isinstance(given, dict) else reader.row_items(as_rows(given), "table")

    def cut(self, content: str | Fields, model: Viewer, settings: Settings, is_fine: bool) -> TextParts:
        mask = model.mask_token if settings.reference == "mask" else None
        if settings.reference == "mask" and mask is None:
            raise UsageError("--reference mask needs a model whose tokenizer has a mask token; use delete")
        content, notices = within_window(content, model)
        parts = parts_of(
            content, _unit(content, settings.unit, model), limits.WORD_PARTS if is_fine else READABLE_PARTS, mask
        )
        grouped = f"The text is long, so its words were grouped into {len(parts.names)} phrases; --unit changes that."
        parts.notices = notices + (Notice("grouped", grouped),) * parts.is_grouped
        return parts

    def feed(self, settings: Settings, schema: Schema) -> Feed:
        return Feed(128)

    def cost(self, example: Example[str | Fields]) -> float:
        return min(len(str(example.content)), 2000) + 10  # up to about what a model's window holds

    def for_scoring(self, parts: TextParts, attributions: Array, heatmap: None, model: Viewer, unit: Unit) -> Scoring:
        # Every method is scored on the same parts: a phrase's words share its attribution.
        mask, unit = model.mask_token, _unit(parts.content, unit, model)
        deleted = parts_of(parts.content, unit, limits.WORD_PARTS)
        masked = parts_of(parts.content, unit, limits.WORD_PARTS, mask) if mask else None
        order = np.argsort(parts.places[:, 0])
        owners = order[parts.places[order, 0].searchsorted(deleted.places[:, 0], "right") - 1]
        return Scoring(attributions[owners] / np.bincount(owners)[owners], deleted, deleted, masked)


def _unit(content: str | Fields, asked: Unit, model: Viewer) -> Unit:
    """A language model's context is cut into sentences, unless it has only one."""
    usual = model.usual_unit
    return usual if asked == "auto" != usual and len(parts_of(content, usual, 0).names) > 1 else asked


TEXT = MODALITIES.add(Texts.name, Texts())
