"""Key-value reuse between prompts that begin alike, as long as it gives what plain forward passes give."""

import copy
from typing import Any

import torch

from rle_cli.models.language.network import TOLERANCE, Network

# Keys that were computed in the longest prompt are tried in prompts this short. A network whose keys depend on the
# length (LongRoPE, dynamic scaling) changes them as the length grows, so the two extremes show any such change.
_SHORT_LENGTHS = (32, 4)
_TRIED_TOKENS = 2  # read on from the cache in each trial; several, as one token may take another path


class PrefixCache:
    """One input's prompts, each of which pays only for what follows the prefix that it shares with the one before.

    Memory is that of one prompt, and of a second during a check.
    """

    def __init__(self, network: Network, is_possible: bool) -> None:
        self._network = network
        self._is_trusted = is_possible
        self._checked_length = 0
        self._cache: Any = None
        self._cached: list[int] = []

    def check(self, longest: list[int]) -> None:
        """Before a batch: compare reuse with plain passes, unless sequences as long have been tried."""
        if not self._is_trusted or len(longest) <= self._checked_length:
            return
        self._cached = []
        if len(longest) <= _TRIED_TOKENS:  # too short to be tried, so it is read whole
            return
        with self._network.in_float32():
            plain, self._cache = self._network.read_on(None, longest, _TRIED_TOKENS)
            try:
                self._is_trusted = self._resumes_rightly(longest, plain)
            except (RuntimeError, ValueError, IndexError, TypeError, AssertionError):  # some resume by one token only
                self._is_trusted = False
        self._checked_length = len(longest)
        if self._is_trusted and self._network.precision == "float32":
            self._cached = longest
        else:
            self._cache = None

    def last_logits(self, tokens: list[int], count: int) -> Any:
        """(count, vocabulary) logits at the last positions of `tokens`."""
        if not self._is_trusted or len(tokens) > self._checked_length:
            return self._network.read(tokens, count)
        shared = _shared_length(self._cached, tokens[:-count])
        cache = _cropped(self._cache, len(self._cached), shared)
        self._cached = []  # a failure leaves the cache half written
        logits, self._cache = self._network.read_on(cache, tokens[shared:], count)
        self._cached = tokens
        return logits

    def _resumes_rightly(self, longest: list[int], plain: Any) -> bool:
        cache = copy.deepcopy(self._cache)
        held = len(longest)
        for length in (len(longest), *(short for short in _SHORT_LENGTHS if short < len(longest))):
            if length < len(longest):
                plain = self._network.read(longest[:length], _TRIED_TOKENS)
            shared = length - _TRIED_TOKENS
            cache = _cropped(cache, held, shared)
            resumed, cache = self._network.read_on(cache, longest[shared:length], _TRIED_TOKENS)
            held = length
            if not torch.allclose(resumed.log_softmax(1), plain.log_softmax(1), rtol=0, atol=TOLERANCE):
                return False
        return True


def can_go_back(cache: Any) -> bool:
    """Whether tokens can be taken off its end. A sliding window or a recurrent state has forgotten too much."""
    layers = getattr(cache, "layers", None) or ()
    return {type(layer).__name__ for layer in layers} == {"DynamicLayer"}


def _cropped(cache: Any, held: int, kept: int) -> Any:
    """The cache with only the first `kept` of the tokens that it holds, or None for none."""
    if kept == 0:
        return None
    if kept < held:
        cache.crop(kept - held)
    return cache


def _shared_length(first: list[int], second: list[int]) -> int:
    for place, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return place
    return min(len(first), len(second))
