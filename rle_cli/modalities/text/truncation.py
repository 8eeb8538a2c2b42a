"""Cutting a text that is longer than the model's window."""

import bisect
from typing import Any, Protocol, runtime_checkable

import numpy as np

from rle_cli.core import Array
from rle_cli.errors import InputError
from rle_cli.modalities.base import Viewer
from rle_cli.modalities.text.fields import Fields
from rle_cli.modalities.text.words import word_spans
from rle_cli.notices import Notice

_TOO_LONG = "The text is longer than the model's window"
_NO_ROOM = "has fixed text that alone fills the model's window"


@runtime_checkable
class Truncating(Protocol):
    """A model whose tokenizer cuts long inputs itself, as a classifier's does."""

    truncation_side: str  # the end that is dropped: "left" or "right"

    def truncated_tokens(self, given: Any) -> Array:
        """What the network gets of one finished input."""


def truncate(content: str | Fields, model: Viewer) -> tuple[str | Fields, tuple[Notice, ...]]:
    """What the model sees of an input, and a warning if that is not all."""
    if isinstance(content, str) and not isinstance(model, Truncating):
        return model.prepare(content), ()
    if model.takes_whole(content if isinstance(content, str) else content.for_model()):
        return content, ()
    if not isinstance(model, Truncating):
        assert isinstance(content, Fields)
        kept = _shorten_longest_fields(content, model)
        return kept, _field_notices(content, kept, "first")
    kept_end = "last" if model.truncation_side == "left" else "first"
    if isinstance(content, Fields):
        kept = _drop_unseen_words(content, model)
        return kept, _field_notices(content, kept, kept_end) or (_unseen_end(model),)
    text = str(_drop_unseen_words(Fields.of_text(content), model))
    if text == content:
        return text, (_unseen_end(model),)
    return text, (_cut_short(f"its {kept_end}", text, content),)


def _drop_unseen_words(fields: Fields, model: Truncating) -> Fields:
    """The least of the free fields from which the tokenizer makes the very tokens that it makes from all.

    The tokenizer may cut within a word. Such a word stays whole here and is cut again on its way to the network,
    as is any perturbed copy that outgrows the window.
    """
    tokens = model.truncated_tokens(fields.for_model())
    if fields.template:  # one text, in which the fields follow one another
        groups = [sorted(fields.free, key=fields.start_of)]
    else:
        # The longer of a pair gets the odd token, so the first may have to wait until the second is short.
        groups = [[name] for name in (*fields.free, fields.free[0])]
    for names in groups:
        fields = _shortest_with_tokens(fields, names, tokens, model)
    if not fields.free:
        raise InputError(_NO_ROOM)
    return fields


def _shortest_with_tokens(fields: Fields, names: list[str], tokens: Array, model: Truncating) -> Fields:
    """Bisect for the cut among the edges of words, in the named fields taken one after another."""
    from_left = model.truncation_side == "left"
    if from_left:
        names = names[::-1]
    # Each is a field's position and how many of its characters stay. Fields before it stay whole, and later ones go.
    cuts = [(k, count) for k, name in enumerate(names) for count in _cut_lengths(fields.texts[name], from_left)]

    def cut_at(cut: tuple[int, int]) -> Fields:
        position, count = cut
        text = fields.texts[names[position]]
        kept = text[len(text) - count :] if from_left else text[:count]
        return fields.with_texts({names[position]: kept} | dict.fromkeys(names[position + 1 :], ""))

    def gives_tokens(cut: tuple[int, int]) -> bool:
        return np.array_equal(model.truncated_tokens(cut_at(cut).for_model()), tokens)

    # Bisection ends on a cut that it has tried, or past them all, so it is right even where tokens merge oddly.
    first_enough = bisect.bisect_left(cuts, True, key=gives_tokens)
    return cut_at(cuts[first_enough]) if first_enough < len(cuts) else fields


def _cut_lengths(text: str, from_left: bool) -> list[int]:
    """How many characters can stay, in rising order. Spaces can be tokens, so both edges of each word count."""
    edges = [edge for span in word_spans(text) for edge in span]
    if from_left:
        edges = [len(text) - edge for edge in reversed(edges)]
    # The first edge would leave nothing but spaces.
    return sorted({0, *edges[1:], len(text)})


def _shorten_longest_fields(fields: Fields, model: Viewer) -> Fields:
    """For a prompt, whose template must stay whole: the free fields are held to the greatest length that fits."""

    def shortened(most: int) -> Fields:
        too_long = [name for name in fields.free if len(fields.texts[name]) > most]
        return fields.with_texts({name: _head(fields.texts[name], most) for name in too_long})

    def overflows(most: int) -> bool:
        return not model.takes_whole(shortened(most).for_model())

    longest = max(len(fields.texts[name]) for name in fields.free)
    most = bisect.bisect_left(range(longest), True, key=overflows) - 1
    if most < 1:
        raise InputError(_NO_ROOM)
    return shortened(most)


def _head(text: str, most: int) -> str:
    """At most so many characters, not ending within a word if there are spaces."""
    whole_words, _, _ = text[: most + 1].rpartition(" ")
    return whole_words.rstrip() or text[:most]


def _field_notices(whole: Fields, kept: Fields, kept_end: str) -> tuple[Notice, ...]:
    changed = [name for name in whole.free if kept.texts[name] != whole.texts[name]]
    return tuple(_cut_short(f"of {name!r}, the {kept_end}", kept.texts[name], whole.texts[name]) for name in changed)


def _cut_short(which: str, kept: str, whole: str) -> Notice:
    return Notice("window", f"{_TOO_LONG}; {which} {len(kept):,} of {len(whole):,} characters were explained.")


def _unseen_end(model: Truncating) -> Notice:
    """For a cut that fell within a word at the edge, or in text that is not explained."""
    end = "start" if model.truncation_side == "left" else "end"
    return Notice("window", f"{_TOO_LONG}; its tokenizer dropped some tokens from the {end}.")
