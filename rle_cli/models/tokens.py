"""Turning texts into a classifier's inputs: by its transformers tokenizer, or by a saved copy that needs none."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from rle_cli.core import Array

_UNSET_WINDOW = 10**6  # a tokenizer with no stated length reports 1e30
_FIELDS = {"input_ids": "ids", "token_type_ids": "type_ids", "attention_mask": "attention_mask"}
_TRIED = ["", " It isn't BAD,\tcafé  naïve… ", "３ 好 😀 a\u200db\n", "word " * 40]


def token_window(network: Any, tokenizer: Any) -> int | None:
    """The most tokens that the model takes, special ones included."""
    positions = getattr(network.config, "max_position_embeddings", None) or 0
    table = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
    if getattr(table, "padding_idx", None) is not None:
        positions -= table.padding_idx + 1  # type: ignore[union-attr]  # RoBERTa counts from there
    return min((n for n in (positions, tokenizer.model_max_length) if 0 < n < _UNSET_WINDOW), default=None)


@dataclass(frozen=True)
class Vocabulary:
    names: list[str]  # of the fields that the network takes
    separator: str | None
    mask: str | None
    nothing: str  # with every word deleted, a tokenizer that adds no special tokens would give no token


class Tokens(ABC):
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self._busy = vocabulary, threading.Lock()

    def encode(self, columns: Sequence[Sequence[str]], window: int | None) -> list[Array]:
        """(fields, tokens) for each text of one column, or each pair of two, cut at the window."""
        texts = [[text or self.vocabulary.nothing for text in column] for column in columns]
        with self._busy:  # the window is a setting of the tokenizer
            return [np.array(fields, dtype=np.int64) for fields in self._encode(texts, window)]

    @abstractmethod
    def _encode(self, columns: list[list[str]], window: int | None) -> Any: ...


class OwnTokens(Tokens):
    def __init__(self, tokenizer: Any) -> None:
        nothing = "" if tokenizer.num_special_tokens_to_add() else tokenizer.eos_token or " "
        mask = tokenizer.mask_token or tokenizer.unk_token
        super().__init__(Vocabulary(list(tokenizer(["a"])), tokenizer.sep_token, mask, nothing))
        self._tokenizer, tokenizer.truncation_side = tokenizer, "right"

    def _encode(self, columns: list[list[str]], window: int | None) -> Any:
        encoded = self._tokenizer(*columns, truncation=bool(window), max_length=window, verbose=False)
        return zip(*(encoded[name] for name in self.vocabulary.names), strict=True)

    def saved(self) -> dict[str, Any] | None:
        """For `SavedTokens`, if the tokenizer does all its work in the tokenizers library."""
        tokenizer = self._tokenizer
        own_code = (vars(kind) for kind in type(tokenizer).__mro__ if ".tokenization_utils" not in kind.__module__)
        if not tokenizer.is_fast or any(code.keys() & {"__call__", "_encode_plus"} for code in own_code):
            return None
        if not _FIELDS.keys() >= set(self.vocabulary.names):
            return None
        saved = {"vocabulary": asdict(self.vocabulary), "rules": tokenizer.backend_tokenizer.to_str()}
        copy, texts = SavedTokens(**saved), [*_TRIED, *tokenizer.all_special_tokens]
        trials = (([texts], None), ([texts, texts[::-1]], 24))
        agree = (map(np.array_equal, self.encode(*trial), copy.encode(*trial)) for trial in trials)
        return saved if all(map(all, agree)) else None


class SavedTokens(Tokens):
    def __init__(self, vocabulary: dict[str, Any], rules: str) -> None:
        from tokenizers import Tokenizer

        super().__init__(Vocabulary(**vocabulary))
        self._tokenizer = Tokenizer.from_str(rules)
        self._tokenizer.no_padding()

    def _encode(self, columns: list[list[str]], window: int | None) -> Any:
        if window:
            self._tokenizer.enable_truncation(window)
        else:
            self._tokenizer.no_truncation()
        encodings = self._tokenizer.encode_batch(columns[0] if len(columns) == 1 else list(zip(*columns, strict=True)))
        return ([getattr(one, _FIELDS[name]) for name in self.vocabulary.names] for one in encodings)
