"""Asking a masked language model for words."""

import functools
import threading
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
import regex

from rle_cli.core import Gap, Proposal, ignore_progress
from rle_cli.errors import UsageError
from rle_cli.models.base import ModelCard
from rle_cli.models.cache import CacheEntry
from rle_cli.models.source import model_path
from rle_cli.models.sources.huggingface.hub import Files
from rle_cli.models.text_model import TextModel
from rle_cli.models.tokens import OwnTokens, SavedTokens, Tokens
from rle_cli.settings import LoadingOptions

_CONTEXT = 120  # characters on each side of a gap: a sentence or so, which decides what reads naturally
_WINDOW = 512  # tokens; that much context stays within it in any script
# A replacer for English holds nine in ten of an English text's words whole, and few of another language's.
_LEAST_KNOWN_SHARE = 0.5
_LOADING = threading.Lock()


class Replacer:
    """A loaded masked language model."""

    def __init__(self, name: str, settings: LoadingOptions) -> None:
        path = model_path(name)
        if path and not path.is_dir():
            raise UsageError("there is no such folder")
        files = Files.of(str(path or name), None)
        self.name = f"{name}@{files.revision}"

        @functools.cache
        def load() -> tuple[Any, Any]:
            from rle_cli.models.replacer.loading import load_network

            return load_network(files)

        tokens, token_of_word = _vocabulary(files, load)
        card = ModelCard(name, f"{files.revision} at its mask", "text", preprocessing={"window": _WINDOW})
        self._model = TextModel(card, tokens, load, settings)
        self._words = list(token_of_word)
        self._tokens = np.array(list(token_of_word.values()))
        self._known = {word.casefold() for word in self._words}
        self._model.predict([self._masked(Gap("a ", ""))], ignore_progress)  # opens the engine
        load.cache_clear()

    def propose(self, gaps: Sequence[Gap], count: int) -> list[list[Proposal]]:
        """For each gap, the `count` likeliest words, from one batch. None in a language that it cannot read."""
        logits = self._model.predict([self._masked(gap) for gap in gaps], ignore_progress).astype(float)
        log_probabilities = (logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))[:, self._tokens]
        proposals = []
        for gap, row in zip(gaps, log_probabilities, strict=True):
            likeliest = np.argsort(-row, kind="stable")[:count] if self._can_read(gap) else ()
            proposals.append([Proposal(self._words[word], float(row[word])) for word in likeliest])
        return proposals

    def _masked(self, gap: Gap) -> str:
        mask = str(self._model.mask_token)
        before = gap.before[-_CONTEXT:]
        after = gap.after[:_CONTEXT]
        if len(gap.before) > _CONTEXT:
            before = before.split(" ", 1)[-1]  # no half word
        if not regex.search(r"\p{P}\s*$", after) and len(gap.after) <= _CONTEXT:
            after += "."  # or a gap near the end would be filled with one
        return before.replace(mask, "") + mask + after.replace(mask, "")

    def _can_read(self, gap: Gap) -> bool:
        words = regex.findall(r"\p{Han}|[\p{L}\p{M}]+", f"{gap.before[-_CONTEXT:]} {gap.after[:_CONTEXT]}")
        known = sum(word.casefold() in self._known for word in words)
        return known >= _LEAST_KNOWN_SHARE * len(words)


def _vocabulary(files: Files, load: Any) -> tuple[Tokens, dict[str, int]]:
    """The tokenizer and its whole words. They are cached, so that a later run need not import transformers."""
    entry = CacheEntry("replacers", [files.name, files.revision, version("transformers")])
    stored = entry.read_json()
    if stored:
        return SavedTokens(**stored["tokens"]), stored["words"]
    from rle_cli.models.replacer.loading import whole_words

    _, tokenizer = load()
    tokens = OwnTokens(tokenizer)
    words = whole_words(tokenizer)
    saved = tokens.saved()
    if saved:
        entry.write_json({"tokens": saved, "words": words})
    return tokens, words


def shared_replacer(name: str, settings: LoadingOptions) -> Replacer | Exception:
    """The process's one copy, or why there is none. A failure is kept too, or each input would wait for the hub."""
    with _LOADING:
        return _load(name, settings.engine, settings.device, settings.threads)


@functools.lru_cache(maxsize=2)
def _load(name: str, engine: str, device: str, threads: int | None) -> Replacer | Exception:
    try:
        return Replacer(name, LoadingOptions().replace(engine=engine, device=device, threads=threads))
    except Exception as error:  # hubs, loaders and converters each raise their own
        return error
