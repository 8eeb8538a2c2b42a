"""A text cut into words, phrases, sentences or paragraphs."""

import itertools
from collections.abc import Hashable, Sequence

import numpy as np
import regex
import sentencex

from rle_cli import limits
from rle_cli.core import Array, Check, Parts, Spans, digest
from rle_cli.core.sections import EditedText, Section, TextSection
from rle_cli.errors import InputError
from rle_cli.settings import Unit

Span = tuple[int, int]

# Above this many parts a whole matrix can be neither estimated at the default budget nor read.
READABLE_PARTS = 40
_PHRASE_WORDS = 8

_UNSPACED = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
    r"\u3001-\u303f\u30fc\uff01-\uff0f\uff1a-\uff1f]"
)
_LETTERS = rf"(?:(?=[\w--{_UNSPACED}--\p{{M}}--\u200d])\X)+"
_WORD = regex.compile(
    rf"""(?V1x)
      [\p{{Sc}}\#@]? {_LETTERS} (?: (?: [\-'’.&] | (?<=\d)[,:](?=\d) ) {_LETTERS} )* %?
    | ['’] (?:s|re|ve|ll|d|m|em) \b     # a contraction that a tokeniser has split off
    | [\p{{Katakana}}\u30fc]+
    | (?: (?=[\p{{P}}<>=+|~^`]) \X )+
    | (?=\S) \X
    """
)
_STARTS_UNSPACED = regex.compile(rf"(?V1){_UNSPACED}")
_ENDS_UNSPACED = regex.compile(rf"(?V1r){_UNSPACED}\p{{M}}*")
_CLAUSE_END = regex.compile(r"[\p{Terminal_Punctuation}…–—][\p{Pe}\p{Pf}\"']*$")


def word_spans(text: str) -> list[Span]:
    return [match.span() for match in _WORD.finditer(text)]


def cut(text: str, unit: Unit, most: int = limits.WORD_PARTS) -> tuple[list[Span], Unit]:
    """Each part's (start, end), and the unit that was used. `auto` takes words if there are at most `most`."""
    words = word_spans(text)
    if not words:
        raise InputError("has no text to explain")
    if unit == "word" or (unit == "auto" and len(words) <= most):
        spans, used = words, "word"
    elif unit == "sentence":
        spans, used = _group(text, words, _sentence_ends(text, words), len(words)), "sentence"
    elif unit == "paragraph":
        gaps = [text[a[1] : b[0]].count("\n") for a, b in itertools.pairwise(words)]
        # Paragraphs are parted by blank lines, or in a text that has none, by line breaks.
        least = 2 if max(gaps, default=0) > 1 else 1
        ends = {k for k, breaks in enumerate(gaps) if breaks >= least}
        spans, used = _group(text, words, ends, len(words), at_lines=False), "paragraph"
    else:
        ends = {k for k, (start, end) in enumerate(words) if _CLAUSE_END.search(text[start:end])}
        spans, used = _group(text, words, ends, _PHRASE_WORDS), "phrase"
    if unit == "auto" and used != "word":
        spans = merge_shortest(spans, READABLE_PARTS)
    if len(spans) > limits.WORD_PARTS:
        raise InputError(f"has {len(spans):,} {used}s and the limit is {limits.WORD_PARTS}; use --unit auto")
    return spans, used  # type: ignore[return-value]


def _sentence_ends(text: str, words: list[Span]) -> set[int]:
    """The words that end a sentence. The abbreviations are those of English."""
    ends = [sentence["end_index"] for sentence in sentencex.get_sentence_boundaries("en", text)]
    return set((np.searchsorted([start for start, _ in words], ends) - 1).tolist())


def _group(text: str, words: list[Span], endings: set[int], longest: int, at_lines: bool = True) -> list[Span]:
    """Runs of words up to an ending or a line break, split evenly where longer than `longest`."""
    spans: list[Span] = []
    first = 0
    for last, (_, end) in enumerate(words):
        if last + 1 == len(words) or last in endings or (at_lines and "\n" in text[end : words[last + 1][0]]):
            count = last + 1 - first
            pieces = -(-count // longest)
            cuts = [first + count * piece // pieces for piece in range(pieces + 1)]
            spans += [(words[a][0], words[b - 1][1]) for a, b in itertools.pairwise(cuts)]
            first = last + 1
    return spans


def merge_shortest(spans: list[Span], most: int) -> list[Span]:
    # A very long text is first thinned evenly, which keeps the loop below short.
    step = max(1, len(spans) // (4 * most))
    spans = [(spans[i][0], spans[i : i + step][-1][1]) for i in range(0, len(spans), step)]
    while len(spans) > most:
        i = min(range(len(spans) - 1), key=lambda i: spans[i + 1][1] - spans[i][0])
        spans[i : i + 2] = [(spans[i][0], spans[i + 1][1])]
    return spans


class Words(Parts[str]):
    """Parts that were neighbours keep the gap that they had; others are joined by a space, or by
    nothing between scripts that use none. An absent part is deleted, or replaced by `mask`."""

    def __init__(self, text: str, spans: list[Span], mask: str | None = None) -> None:
        self.original, self.spans, self.places = text, spans, np.array(spans)
        self.names = [text[start:end] for start, end in spans]
        self.geometry = Spans(n=len(spans))
        self.content, self._mask, self.is_grouped = text, mask, False
        self._pieces = [*self.names, mask or ""]  # so that a layout's -1 picks the mask
        self._gap_before = ["", *(text[a[1] : b[0]] for a, b in itertools.pairwise(spans))]
        self._starts_unspaced = [bool(_STARTS_UNSPACED.match(piece)) for piece in self._pieces]
        self._ends_unspaced = [bool(_ENDS_UNSPACED.match(piece)) for piece in self._pieces]
        # A Latin word or a sign that is written into such a script without spaces moves without them.
        gaps = [*self._gap_before, ""]
        for part in range(len(spans)):
            beside = self._ends_unspaced[max(part - 1, 0) : part] + self._starts_unspaced[part + 1 : part + 2]
            if any(beside) and not gaps[part] and not gaps[part + 1]:
                self._starts_unspaced[part] = self._ends_unspaced[part] = True

    def build(self, layouts: Array) -> list[str]:
        return [self._join(layout) for layout in layouts.tolist()]

    def keys(self, layouts: Array) -> Sequence[Hashable]:
        return self.content_keys(self.build(layouts))

    def content_keys(self, contents: Sequence[str]) -> Sequence[Hashable]:
        return [digest(text.encode()) for text in contents]

    def sections(self) -> list[Section]:
        return [TextSection(text=self.original, spans=self.spans)]

    def edited_input(self, check: Check) -> EditedText:
        (text,) = self.build(self.check_layout(check.present(len(self.names))))
        return EditedText(text=text)

    def _join(self, layout: list[int]) -> str:
        pieces: list[str] = []
        previous = None
        for part in layout:
            if part < 0 and self._mask is None:
                continue
            if previous is not None:
                if previous >= 0 and part == previous + 1:
                    pieces.append(self._gap_before[part])
                elif not (self._ends_unspaced[previous] and self._starts_unspaced[part]):
                    pieces.append(" ")
            pieces.append(self._pieces[part])
            previous = part
        return self.original[: self.spans[0][0]] + "".join(pieces) + self.original[self.spans[-1][1] :]
