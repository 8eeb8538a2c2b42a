"""Texts, cut into words, phrases or sentences."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from typing_extensions import override

from rle_cli import limits
from rle_cli.core import Array, Example, Item, Schema
from rle_cli.errors import UsageError
from rle_cli.modalities.base import MODALITIES, Modality, Scoring, Viewer
from rle_cli.modalities.table import as_rows, is_frame, is_table_file
from rle_cli.modalities.text import reading
from rle_cli.modalities.text.cutting import TextParts, parts_of, within_window
from rle_cli.modalities.text.fields import Fields, text_of
from rle_cli.modalities.text.words import READABLE_PARTS
from rle_cli.notices import Notice
from rle_cli.settings import CuttingOptions, ReadingOptions, Unit

# A call's time grows with a text's characters, up to about what a model's window holds, from a small fixed cost.
_CHARACTERS_IN_A_WINDOW = 2000
_FIXED_COST = 10


class Texts(Modality[str | Fields]):
    """An input is one text, or several as its fields."""

    name = "text"
    default_model = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    reference_choices = ("delete", "mask")
    own_options = ("unit", "replacer")
    has_empty_input = True
    has_templates = True
    reads_columns = True
    can_be_evaluated = True

    @override
    def claims(self, path: Path, settings: ReadingOptions, named: bool) -> bool:
        suffix = path.suffix.lower()
        if named and suffix == ".md":  # in a folder, it is more often a note than an input
            return True
        if settings.column:
            return is_table_file(path, named) or suffix in (".jsonl", ".ndjson")
        return suffix == ".txt"

    @override
    def reader(self, settings: ReadingOptions, schema: Schema, background: Any) -> Callable[[Path], list[Item]]:
        return reading.Reader(settings).file_items

    @override
    def typed_items(self, settings: ReadingOptions) -> list[Item]:
        if settings.text or settings.pair or "-" in settings.inputs:
            return reading.Reader(settings).typed_items()
        return []

    @override
    def has_rows(self, settings: ReadingOptions) -> bool:
        return bool(settings.column)

    @override
    def claims_object(self, given: object, settings: ReadingOptions) -> bool:
        return isinstance(given, dict) or (is_frame(given) and bool(settings.column))

    @override
    def object_items(self, given: Any, settings: ReadingOptions, schema: Schema, background: Any) -> list[Item]:
        reader = reading.Reader(settings)
        if isinstance(given, dict):
            return [reader.mapping_item(given)]
        return reader.row_items(as_rows(given), "table")

    @override
    def cut(self, example: Example, model: Viewer, settings: CuttingOptions, many_parts: bool) -> TextParts:
        """Several texts are cut together, as they share the model's window and the limit on parts."""
        return self.cut_field(text_of(example), model, settings, many_parts)

    @override
    def cut_field(self, content: str | Fields, model: Viewer, settings: CuttingOptions, many_parts: bool) -> TextParts:
        mask = model.mask_token if settings.reference == "mask" else None
        if settings.reference == "mask" and mask is None:
            raise UsageError("--reference mask needs a model whose tokenizer has a mask token; use delete")
        content, notices = within_window(content, model)
        most_words = limits.WORD_PARTS if many_parts else READABLE_PARTS
        parts = parts_of(content, _unit(content, settings.unit, model), most_words, mask)
        if parts.is_grouped:
            count = len(parts.names)
            message = f"The text is long, so its words were grouped into {count} phrases; --unit changes that."
            notices += (Notice("grouped", message),)
        parts.notices = notices
        return parts

    @override
    def cost(self, example: Example) -> float:
        return min(len(str(text_of(example))), _CHARACTERS_IN_A_WINDOW) + _FIXED_COST

    @override
    def for_scoring(self, parts: TextParts, attributions: Array, heatmap: None, model: Viewer, unit: Unit) -> Scoring:
        """Every method is scored on the same parts: a phrase's words share its attribution equally."""
        unit = _unit(parts.content, unit, model)
        deleted = parts_of(parts.content, unit, limits.WORD_PARTS)
        masked = None
        if model.mask_token:
            masked = parts_of(parts.content, unit, limits.WORD_PARTS, model.mask_token)
        owners = _containing_parts(parts.places[:, 0], deleted.places[:, 0])
        words_per_part = np.bincount(owners)
        return Scoring(attributions[owners] / words_per_part[owners], deleted, deleted, masked)


def _containing_parts(part_starts: Array, word_starts: Array) -> Array:
    """(parts,) and (words,) offsets in a text -> (words,) the last part that starts at or before each word."""
    order = np.argsort(part_starts)
    return order[np.searchsorted(part_starts[order], word_starts, side="right") - 1]


def _unit(content: str | Fields, asked: Unit, model: Viewer) -> Unit:
    """A language model's context is cut into sentences, unless it has only one."""
    if asked != "auto" or model.usual_unit == "auto":
        return asked
    has_several = len(parts_of(content, model.usual_unit, 0).names) > 1
    return model.usual_unit if has_several else "auto"


TEXT = MODALITIES.add(Texts.name, Texts())
