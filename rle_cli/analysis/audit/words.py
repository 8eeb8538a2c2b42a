"""Words, whatever their case, and wherever in a phrase or a field they stand."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rle_cli.analysis.audit.editor import Editor, Sighting, Thing, pair_sightings
from rle_cli.modalities.text.cutting import TextParts
from rle_cli.modalities.text.fields import Fields
from rle_cli.modalities.text.words import Words, word_spans
from rle_cli.results.result import Result


class _Word(NamedTuple):
    spelling: str
    field: str
    start: int


class WordEditor(Editor):
    kind, can_be_absent = "word", True

    def sightings(self, result: Result) -> Iterator[Sighting]:
        """Each word of a phrase gets the phrase's effect; the other texts that have the word tell them apart."""
        record, effects, variances = result.record, defaultdict[str, float](float), defaultdict[str, float](float)
        held = [[part[start:end].lower() for start, end in word_spans(part)] for part in record.parts]
        for part, words in enumerate(held):
            for word in dict.fromkeys(words):
                effects[word] += record.attributions[part]
                variances[word] += record.stderr[part] ** 2 if record.stderr else 0
        yield from (Sighting((word,), effect, math.sqrt(variances[word])) for word, effect in effects.items())
        yield from pair_sightings(record, [words[0] if len(words) == 1 else None for words in held])

    def piece(self, parts: TextParts, thing: Thing) -> _Word:
        found = (
            _Word(text[start:end], field, start)
            for field, text in _free_texts(parts).items()
            for start, end in word_spans(text)
        )
        return next((word for word in found if word.spelling.lower() in thing), _Word(thing[0], "", 0))

    def without(self, parts: TextParts, things: Sequence[Thing]) -> str | Fields:
        def thinned(text: str) -> str:
            words = Words(text, word_spans(text))
            kept = [k for k, word in enumerate(words.names) if (word.lower(),) not in things]
            return words.build(np.array([kept], dtype=int))[0]

        return _with_texts(parts, {field: thinned(text) for field, text in _free_texts(parts).items()})

    def with_pieces(self, parts: TextParts, pieces: Sequence[_Word], rng: np.random.Generator) -> str | Fields:
        """At a random gap of the field that they came from, side by side in their own order."""
        texts, along = _free_texts(parts), rng.random()
        for word in sorted(pieces, key=lambda word: -word.start):
            field = word.field if word.field in texts else next(iter(texts))
            own = _free_texts(parts)[field]
            gaps = [0, *(start for start, _ in word_spans(own) if own[start - 1 : start].isspace()), len(own)]
            at = gaps[int(along * len(gaps))]
            written = f" {word.spelling}" if at == len(own) else f"{word.spelling} "
            texts[field] = texts[field][:at] + written + texts[field][at:]
        return _with_texts(parts, texts)

    def batch(self, inputs: list[str | Fields]) -> list[str | dict[str, str]]:
        return [given if isinstance(given, str) else given.for_model() for given in inputs]

    def shown(self, edited: str | Fields, parts: TextParts, things: Sequence[Thing]) -> str:
        return str(edited)


def _free_texts(parts: TextParts) -> dict[str, str]:
    content = parts.content
    return {"": content} if isinstance(content, str) else {name: content.texts[name] for name in content.free}


def _with_texts(parts: TextParts, texts: dict[str, str]) -> str | Fields:
    return texts[""] if isinstance(parts.content, str) else parts.content.with_texts(texts)
