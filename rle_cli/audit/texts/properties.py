"""Properties of a whole text: its length, its case, and whether one of its fields decides alone."""

from dataclasses import dataclass

import numpy as np
from typing_extensions import override

from rle_cli.audit.cues import Property
from rle_cli.audit.texts.editor import Text, free_texts, with_texts


@dataclass(frozen=True)
class Length(Property):
    """The text is said twice, which makes it longer and adds nothing. Cutting it short would lose what it says."""

    name: str = "length"

    @property
    @override
    def description(self) -> str:
        return "twice as long"

    @override
    def inserted(self, content: Text, value: object, rng: np.random.Generator) -> Text:
        return with_texts(content, {field: f"{text} {text}" for field, text in free_texts(content).items()})


@dataclass(frozen=True)
class Case(Property):
    """All letters in one case."""

    is_upper: bool
    name: str = "case"

    @property
    @override
    def description(self) -> str:
        return "all capitals" if self.is_upper else "no capitals"

    @override
    def inserted(self, content: Text, value: object, rng: np.random.Generator) -> Text:
        change = str.upper if self.is_upper else str.lower
        return with_texts(content, {field: change(text) for field, text in free_texts(content).items()})


@dataclass(frozen=True)
class FieldAlone(Property):
    """One field, beside the other fields of an unrelated input. If its answer goes along, it decides alone."""

    field: str

    varies = True
    is_whole = False
    is_exchanged = True

    @property
    def name(self) -> str:  # type: ignore[override]
        """Such as "hypothesis alone"."""
        return f"{self.field} alone"

    @override
    def value_in(self, content: Text) -> str | None:
        return free_texts(content).get(self.field)

    @override
    def inserted(self, content: Text, value: str, rng: np.random.Generator) -> Text:
        return with_texts(content, {self.field: value})


WHOLE_TEXT = (Length(), Case(is_upper=True), Case(is_upper=False))
