"""Several texts that are one input: a pair, a row's cells, or the slots of a template."""

import json
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rle_cli.core import Array, Check, Parts, Spans, digest
from rle_cli.core.sections import EditedText, Section, TextSection
from rle_cli.modalities.text.template import Template
from rle_cli.modalities.text.words import Span, Words


@dataclass(frozen=True)
class Fields:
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
        return replace(self, texts=self.texts | changed)

    def for_model(self) -> str | dict[str, str]:
        return self.template.fill(self.texts) if self.template else dict(self.texts)

    def __str__(self) -> str:
        """As the record shows it: the filled template, or a field a line."""
        return self.template.fill(self.texts) if self.template else "\n".join(self.texts.values())

    def start_of(self, name: str) -> int:
        if self.template:
            return self.template.start_of(name, self.texts)
        return sum(len(text) + 1 for text in list(self.texts.values())[: list(self.texts).index(name)])


class FieldWords(Parts[str]):
    """The free fields' parts, one field after another. A layout keeps each part in its own field's slots."""

    is_one_piece = False

    def __init__(self, fields: Fields, spans: dict[str, list[Span]], mask: str | None = None) -> None:
        self.content, self.original, self.is_grouped = fields, str(fields), False
        self._words = {name: Words(fields.texts[name], own, mask) for name, own in spans.items()}
        self.names = [name for words in self._words.values() for name in words.names]
        self.places = np.vstack([words.places + fields.start_of(name) for name, words in self._words.items()])
        self._starts = np.cumsum([0, *map(len, spans.values())])[:-1]
        self.geometry = Spans(n=len(self.names), breaks=tuple(self._starts[1:].tolist()))

    def build(self, layouts: Array) -> list[Any]:
        return [fields.for_model() for fields in self._edited(layouts)]

    def keys(self, layouts: Array) -> Sequence[Hashable]:
        return [digest(json.dumps(given).encode()) for given in self.build(layouts)]

    def sections(self) -> list[Section]:
        section = TextSection(text=self.original, spans=self.places.tolist())
        if len(self.content.texts) > 1:
            owners = [name for name, words in self._words.items() for _ in words.names]
            section = section.replace(fields=owners, field_texts=self.content.texts)
        return [section]

    def edited_input(self, check: Check) -> EditedText:
        (fields,) = self._edited(self.check_layout(check.present(len(self.names))))
        return EditedText(text=str(fields), field_texts=fields.texts if len(fields.texts) > 1 else None)

    def _edited(self, layouts: Array) -> list[Fields]:
        pieces = zip(self._words.values(), np.split(layouts, self._starts[1:], axis=1), self._starts, strict=True)
        texts = [words.build(np.where(own < 0, own, own - start)) for words, own, start in pieces]
        return [self.content.with_texts(dict(zip(self._words, row, strict=True))) for row in zip(*texts, strict=True)]
