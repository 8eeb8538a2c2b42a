"""Words and phrases, whatever their case. One is taken out by deleting every copy, and put in at a random gap."""

import itertools
import math
import unicodedata
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import regex
from typing_extensions import override

from rle_cli.audit.editor import Attribution, Editor, Feature, Features, pair_attributions
from rle_cli.errors import UsageError
from rle_cli.modalities.text.cutting import TextParts
from rle_cli.modalities.text.fields import Fields
from rle_cli.modalities.text.words import Span, Words, word_spans
from rle_cli.results.findings import FindingKind
from rle_cli.results.result import Result

_APOSTROPHE = "['’]"


class TextFeature(Feature):
    """Some stretches of a text."""

    @abstractmethod
    def spans(self, text: str) -> list[Span]:
        """The (start, end) of each copy in a text."""


class Word(TextFeature):
    """A word as explanations cut it, named in lower case."""

    kind: FindingKind = "word"

    @override
    def spans(self, text: str) -> list[Span]:
        return [(start, end) for start, end in word_spans(text) if text[start:end].lower() == self.name]


@dataclass(frozen=True)
class Phrase(TextFeature):
    """Any words and signs that a user has typed, such as "10/10". Case, spacing and Unicode form do not matter."""

    typed: str

    @classmethod
    def of(cls, typed: str) -> "Phrase":
        """The phrase of a user's string."""
        spelling = " ".join(typed.split())
        return cls(spelling.lower(), spelling)

    @property
    @override
    def kind(self) -> FindingKind:
        return "word" if len(word_spans(self.name)) == 1 else "phrase"

    @override
    def spans(self, text: str) -> list[Span]:
        forms = {unicodedata.normalize(form, self.typed) for form in ("NFC", "NFD")}
        pattern = "|".join(map(_loose_pattern, sorted(forms)))
        matches = [match.span() for match in regex.finditer(pattern, text, regex.V1 | regex.IGNORECASE)]
        if not matches:
            return []
        edges = {edge for span in word_spans(text) for edge in span}
        # A sign may be one of a run, as in ":)." But letters must not begin or end inside a word.
        return [
            (start, end)
            for start, end in matches
            if (start in edges or not self.typed[0].isalnum()) and (end in edges or not self.typed[-1].isalnum())
        ]


def _loose_pattern(typed: str) -> str:
    """Matches the string with any white space for a space, and either kind of apostrophe."""
    pattern = r"\s+".join(map(regex.escape, typed.split()))
    return regex.sub(_APOSTROPHE, _APOSTROPHE, pattern)


class Spelling(NamedTuple):
    """A feature's value: how it is written, and where."""

    text: str
    field: str | None = None  # None: it goes into every field
    start: int | None = None  # orders the members of a pair; None leaves that to chance
    copies: tuple[str, ...] = ()  # how each copy in the same input is written, this one too


class TextEditor(Editor):
    """An edited input is a text, or its `Fields`."""

    can_be_absent = True

    def attributions(self, result: Result) -> Iterator[Attribution]:
        """Each word of a longer part gets that part's effect; the other texts that have the word tell them apart."""
        explanation = result.explanation
        errors = explanation.effects.errors
        effects = defaultdict[Word, float](float)
        variances = defaultdict[Word, float](float)
        lone_words: list[Word | None] = []
        for part, effect, error in zip(explanation.parts, explanation.effects.attributions, errors, strict=True):
            words = [Word(part[start:end].lower()) for start, end in word_spans(part)]
            lone_words.append(words[0] if len(words) == 1 else None)
            for word in dict.fromkeys(words):
                effects[word] += effect
                variances[word] += error**2
        for word, effect in effects.items():
            yield Attribution((word,), effect, math.sqrt(variances[word]))
        yield from pair_attributions(explanation, lone_words)

    def features_named(self, name: str, parts: TextParts) -> list[Features]:
        """`a + b` is a pair. Without its spaces it may be a pair or be meant to the letter, so it is both."""
        if not word_spans(name):
            raise UsageError("names nothing; give a word or a phrase")
        members = regex.split(r"\s\+\s", name.strip())
        if len(members) > 1:
            return [_pair(members)]
        meanings: list[Features] = [(Phrase.of(name),)]
        members = name.split("+")
        if len(members) == 2 and all(map(str.strip, members)) and members[0].lower() != members[1].lower():
            meanings.append(_pair(members))
        return meanings

    @override
    def value(self, parts: TextParts, feature: TextFeature) -> Spelling | None:
        copies = [
            Spelling(text[start:end], field, start)
            for field, text in _free_texts(parts).items()
            for start, end in feature.spans(text)
        ]
        if not copies:
            return None
        return copies[0]._replace(copies=tuple(copy.text for copy in copies))

    @override
    def without(self, parts: TextParts, features: Sequence[TextFeature]) -> str | Fields:
        texts = {}
        for field, text in _free_texts(parts).items():
            texts[field] = _deleted(text, [span for feature in features for span in feature.spans(text)])
        return _with_texts(parts, texts)

    def with_values(
        self,
        parts: TextParts,
        values: Mapping[TextFeature, Spelling | None],
        rng: np.random.Generator,
    ) -> str | Fields:
        """At a random gap of the field that they came from. A pair goes in side by side."""
        originals = _free_texts(parts)
        texts = dict(originals)
        along = rng.random()
        spellings = [value or Spelling(feature.name) for feature, value in values.items()]
        # Each is written before the one that went in earlier, so the last goes first.
        for spelling in sorted(spellings, key=lambda one: rng.random() if one.start is None else -one.start):
            for field in _fields_for(spelling, list(texts)):
                gaps = _gaps(originals[field])
                at = gaps[int(along * len(gaps))]
                written = f" {spelling.text}" if at == len(originals[field]) else f"{spelling.text} "
                texts[field] = texts[field][:at] + written + texts[field][at:]
        return _with_texts(parts, texts)

    @override
    def is_unchanged(self, edited: str | Fields, parts: TextParts) -> bool:
        return edited == parts.content

    @override
    def batch(self, inputs: list[str | Fields]) -> list[str | dict[str, str]]:
        return [given if isinstance(given, str) else given.for_model() for given in inputs]

    @override
    def shown(self, edited: str | Fields, parts: TextParts, features: Sequence[TextFeature]) -> str:
        return str(edited)


def fixed_fields_with(fields: Fields, feature: TextFeature) -> list[str]:
    """The fields that have the feature, of those that --fixed keeps from being edited."""
    return [name for name in fields.fixed if feature.spans(fields.texts[name])]


def _pair(members: list[str]) -> Features:
    phrases = sorted(map(Phrase.of, members), key=lambda phrase: phrase.name)
    if len(phrases) != 2 or not phrases[0].name or phrases[0].name == phrases[1].name:
        raise UsageError('should be a pair of two different words or phrases, such as "not + bad"')
    return tuple(phrases)


def _deleted(text: str, spans: list[Span]) -> str:
    """The text without those stretches, joined as an explanation joins what it keeps."""
    edges = {edge for span in spans for edge in span}
    pieces: list[Span] = []
    for start, end in word_spans(text):
        inner = sorted(edge for edge in edges if start < edge < end)
        pieces += itertools.pairwise([start, *inner, end])
    kept = [number for number, piece in enumerate(pieces) if not any(start <= piece[0] < end for start, end in spans)]
    return Words(text, pieces).build(np.array([kept], dtype=int))[0]


def _gaps(text: str) -> list[int]:
    """Where a word can go in: at either end, or after a space."""
    after_spaces = [start for start, _ in word_spans(text) if text[start - 1 : start].isspace()]
    return [0, *after_spaces, len(text)]


def _fields_for(spelling: Spelling, fields: list[str]) -> list[str]:
    if spelling.field is None:
        return fields
    return [spelling.field] if spelling.field in fields else fields[:1]


def _free_texts(parts: TextParts) -> dict[str, str]:
    """The texts that may be edited, by field. A plain text is one field without a name."""
    content = parts.content
    if isinstance(content, str):
        return {"": content}
    return {name: content.texts[name] for name in content.free}


def _with_texts(parts: TextParts, texts: dict[str, str]) -> str | Fields:
    if isinstance(parts.content, str):
        return texts[""]
    return parts.content.with_texts(texts)
