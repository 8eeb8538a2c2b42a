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
    """Named texts. The model gets them as a dict, or filled into the template."""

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


class FieldWords(Parts[str]):
    """The free fields' parts, one field after another. A layout keeps each part in its own field's slots."""

    is_one_piece = False

    def __init__(self, fields: Fields, spans: dict[str, list[Span]], mask: str | None = None) -> None:
        self.content = fields
        self.original = str(fields)
        self.is_grouped = False  # whether `auto` made phrases of its words
        self._words = {name: Words(fields.texts[name], own, mask) for name, own in spans.items()}
        self.names = [name for words in self._words.values() for name in words.names]
        self.places = np.vstack([words.places + fields.start_of(name) for name, words in self._words.items()])
        self._first_parts = np.cumsum([0, *map(len, spans.values())])[:-1]
        self.geometry = Spans(n=len(self.names), breaks=tuple(self._first_parts[1:].tolist()))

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
        """The fields for each of (m, n) layouts."""
        texts = {}
        for (name, words), first in zip(self._words.items(), self._first_parts, strict=True):
            own = layouts[:, first : first + len(words.names)]
            texts[name] = words.build(np.where(own < 0, own, own - first))
        return [self.content.with_texts({name: texts[name][row] for name in texts}) for row in range(len(layouts))]
