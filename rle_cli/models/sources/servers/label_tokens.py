"""Which label a reply's first token begins, where one token can tell."""

import string
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from rle_cli.core import Array

# Words that open many a reply. "In" may begin "incorrect", but as well "In this case".
_OPENING_WORDS = {
    "a", "all", "an", "and", "as", "at", "based", "be", "but", "by", "for", "he", "her", "here", "his", "how", "i",
    "if", "in", "is", "it", "its", "let", "my", "no", "of", "oh", "ok", "on", "one", "or", "our", "she", "so", "sure",
    "that", "the", "there", "they", "this", "to", "we", "well", "what", "with", "yes", "you",
}  # fmt: skip
_LONGEST_UNSPLIT_WORD = 4  # a vocabulary has a word as short as "not" or "none" whole
_UNLISTED_MASS = 1e-7  # what float32 probabilities that add up to 1 may still leave
_SMALLEST = 1e-30

TopTokens = Sequence[tuple[str, float]]  # with their probabilities, the likeliest first


@dataclass(frozen=True)
class Tally:
    """The probability of a reply's likeliest first tokens, by what they begin."""

    by_label: Array  # (labels,)
    shared: dict[str, float]  # tokens that begin several labels
    doubtful: dict[str, float]  # tokens that begin a label, but are common words too
    ceiling: float  # the most that a token can have which is not listed

    def log_shares(self) -> Array:
        """(labels,) the logarithms of shares that add up to 1. An unlisted label gets half of what it could have."""
        chances = np.where(self.by_label > 0, self.by_label, max(self.ceiling / 2, _SMALLEST))
        return np.log(chances / chances.sum())


def tally(top: TopTokens, labels: Sequence[str], other_tokens: Collection[str] = ()) -> Tally:
    """Share out the tokens among casefolded labels. `other_tokens` are more that the model is known to have."""
    vocabulary = {_plain(token) for token, _ in top} | {_plain(token) for token in other_tokens}
    by_label = np.zeros(len(labels))
    shared = {}
    doubtful = {}
    for token, probability in top:
        start = _plain(token)
        if start not in labels and start.strip(string.punctuation) in labels:  # as in "Yes," or "(A"
            start = start.strip(string.punctuation)
        begun = [index for index, label in enumerate(labels) if _begins(start, label, labels, vocabulary)]
        if len(begun) > 1:
            shared[token] = probability
        elif begun and start in _OPENING_WORDS and start != labels[begun[0]]:
            doubtful[token] = probability
        elif begun:
            by_label[begun[0]] += probability
    probabilities = [probability for _, probability in top]
    ceiling = min(*probabilities, max(1 - sum(probabilities), _UNLISTED_MASS))
    return Tally(by_label, shared, doubtful, ceiling)


def _plain(token: str) -> str:
    # Some servers leave in the marks by which vocabularies spell a space.
    return token.lstrip("▁Ġ").strip().casefold()


def _begins(start: str, label: str, labels: Sequence[str], vocabulary: Collection[str]) -> bool:
    """Whether the model may write a label with this as its first token."""
    if not start or not label.startswith(start):
        return False
    if start == label:
        return True
    has_longer_start = any(len(token) > len(start) and label.startswith(token) for token in vocabulary)
    if start in labels:  # "no" beside "not sure", or "1" beside "10"
        first_word = label.split()[0]
        is_unsplit = first_word.isascii() and first_word.isalpha() and len(first_word) <= _LONGEST_UNSPLIT_WORD
        return not (has_longer_start or (is_unsplit and first_word != start))
    is_one_letter = len(start) == 1 and start.isascii()
    return not (is_one_letter and has_longer_start)  # a model that has "Ir" does not spell "I" + "rrelevant"
