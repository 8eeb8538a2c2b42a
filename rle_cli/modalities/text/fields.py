"""Several texts that are one input: a pair, a row's cells, or the slots of a template."""

import json
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from typing_extensions import override

from rle_cli.core import Array, Check, Example, Field, JoinedParts, digest
from rle_cli.core.sections import EditedText, Section, TextSection
from rle_cli.modalities.text.template import Template
from rle_cli.modalities.text.words import Span, Words


@dataclass(frozen=True)
class Fields:
    """An input's fields, all of them texts. The model gets them as a dict, or filled into the template."""

    texts: dict[str, str]  # in the order in which the model takes them
    fixed: tuple[str, ...] = ()
    template: Template | None = None

    @classmethod
    def of_text(cls, text: str) -> "Fields":
        """One text, which the model gets as a plain string."""
        return cls({"text": text}, template=Template("{text}"))

    @property
    def free(self) -> list[str]:
        """Those that are explained."""
        return [name for name, text in self.texts.items() if name not in self.fixed and text]

    def with_texts(self, changed: dict[str, str]) -> "Fields":
        """A copy in which some fields have other texts."""
        return replace(self, texts=self.texts | changed)

    def for_model(self) -> str | dict[str, str]:
        """The input as the model takes it."""
        return self.template.fill(self.texts) if self.template else dict(self.texts)

    def __str__(self) -> str:
        """As the record shows it: the filled template, or a field a line."""
        return self.template.fill(self.texts) if self.template else "\n".join(self.texts.values())

    def start_of(self, name: str) -> int:
        """Where a field begins in `str(self)`."""
        if self.template:
            return self.template.start_of(name, self.texts)
        position = list(self.texts).index(name)
        earlier = list(self.texts.values())[:position]
        return sum(len(text) + len("\n") for text in earlier)


def text_of(example: Example) -> str | Fields:
    """A text input's plain text, or its fields with their template."""
    if example.is_plain:
        return example.fields[0].content
    texts = {field.name: field.content for field in example.fields}
    fixed = tuple(field.name for field in example.fields if field.is_fixed)
    return Fields(texts, fixed, Template(example.template) if example.template else None)


def text_fields(texts: dict[str, str], fixed: tuple[str, ...]) -> tuple[Field, ...]:
    """Named texts as an input's fields. One that is only white space counts as empty."""
    return tuple(Field(name, "text", text if text.strip() else "", name in fixed) for name, text in texts.items())


class FieldWords(JoinedParts):
    """Joined texts, which may fill a template, and which a result shows as one text."""

    has_words = True

    def __init__(self, fields: Fields, spans: dict[str, list[Span]], mask: str | None = None) -> None:
        by_field = {name: Words(fields.texts[name], own, mask) for name, own in spans.items()}
        super().__init__(fields.texts, by_field)
        self.content = fields
        self._mask = mask
        self.original = str(fields)
        self.places = np.vstack([words.places + fields.start_of(name) for name, words in by_field.items()])
        self.is_grouped = False  # whether `auto` made phrases of its words

    @override
    def build(self, layouts: Array) -> list[Any]:
        return [fields.for_model() for fields in self._edited(layouts)]

    @override
    def keys(self, layouts: Array) -> Sequence[Hashable]:
        """By the finished input, as different fields can fill a template to the same text."""
        return [digest(json.dumps(given).encode()) for given in self.build(layouts)]

    @override
    def sections(self) -> list[Section]:
        section = TextSection(text=self.original, spans=self.places.tolist())
        if len(self.content.texts) > 1:
            section = section.replace(fields=self.part_fields, field_texts=self.content.texts)
        return [section]

    @override
    def edited_input(self, check: Check) -> EditedText:
        (fields,) = self._edited(self.check_layout(check.present(len(self.names))))
        return EditedText(text=str(fields), field_texts=fields.texts if len(fields.texts) > 1 else None)

    @override
    def reworded(self, words: Mapping[int, str]) -> "FieldWords":
        texts = {}
        spans = {}
        for (name, parts), first in zip(self.by_field.items(), self._first_parts.tolist(), strict=True):
            own = parts.reworded({part - first: word for part, word in words.items()})
            texts[name] = own.original
            spans[name] = [(start, end) for start, end in own.places.tolist()]
        return FieldWords(self.content.with_texts(texts), spans, self._mask)

    def _edited(self, layouts: Array) -> list[Fields]:
        """The fields for each of (m, n) layouts."""
        return [self.content.with_texts(texts) for texts in self.contents_for(layouts)]
