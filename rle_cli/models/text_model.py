"""A transformers text classifier."""

import bisect
import contextlib
import copy
from collections import defaultdict
from typing import Any

import torch

from rle_cli.core import Advance, Array, GradientPath
from rle_cli.errors import InputError, MisfitError, UsageError
from rle_cli.models.base import Model, ModelCard
from rle_cli.models.engines.batching import Batcher
from rle_cli.models.engines.devices import choose_device, computing_in
from rle_cli.settings import Settings

_TOKENS_IN_A_BATCH = {"cpu": 1024, "mps": 8192, "cuda": 65536}
_MOST_CHARACTERS_IN_A_TOKEN = 100
_UNSET_WINDOW = 10**6  # a tokenizer with no stated length reports 1e30


def token_window(network: Any, tokenizer: Any) -> int | None:
    """The most tokens that the model takes, special ones included."""
    positions = getattr(network.config, "max_position_embeddings", None) or 0
    table = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
    if getattr(table, "padding_idx", None) is not None:
        positions -= table.padding_idx + 1  # type: ignore[union-attr]  # RoBERTa counts from there
    return min((n for n in (positions, tokenizer.model_max_length) if 0 < n < _UNSET_WINDOW), default=None)


class TextModel(Model):
    """Batches hold texts of one token count. Nothing is padded, so no work is wasted and a score
    cannot depend on its batch, whatever the tokenizer's padding."""

    engine = "torch"
    has_gradients = True

    def __init__(self, card: ModelCard, network: Any, tokenizer: Any, settings: Settings) -> None:
        self.card, self.tokenizer = card, tokenizer
        self.device, self.precision = choose_device(settings.device), settings.precision
        self._network = network.requires_grad_(False).to(self.device)
        self._window = card.preprocessing["window"]
        self._batch_size = settings.batch_size
        self._batchers: dict[int, Batcher] = {}
        tokenizer.truncation_side = "right"
        if getattr(network.config, "pad_token_id", None) is None:
            network.config.pad_token_id = -1  # decoders refuse batches without one; no token has it

    def takes_whole(self, given: str | dict[str, str]) -> bool:
        texts, separator = [given] if isinstance(given, str) else list(given.values()), self.tokenizer.sep_token
        if len(texts) > 2:
            raise MisfitError(
                f"has {len(texts)} fields, and the model takes one text or a pair; join them with --template"
            )
        if separator and any(separator in text for text in texts):
            raise InputError(
                f"holds {separator}, which joins a pair of texts; give the second with --pair, or as a second --column"
            )
        return self._window is None or self._count_tokens(*texts) <= self._window

    def prepare(self, content: str) -> str:
        if self.takes_whole(content):
            return content
        # Shuffles repeat long parts, so the cut leaves them room.
        room = self._window * 9 // 10
        longest = min(len(content), _MOST_CHARACTERS_IN_A_TOKEN * room)
        end = max(bisect.bisect(range(longest), room, key=lambda end: self._count_tokens(content[:end])) - 1, 1)
        word_end = content.rfind(" ", max(0, end - 30), end + 1)
        return content[: word_end if word_end > 0 else end].rstrip()

    def for_gradients(self) -> "TextModel":
        twin = copy.copy(self)
        twin.precision = "float32"
        return twin

    def predict(self, inputs: list[Any], advance: Advance) -> Array:
        encoded = self._encode(inputs)
        names = list(encoded)
        by_length = defaultdict(list)
        for row, tokens in enumerate(encoded["input_ids"]):
            by_length[len(tokens)].append(row)
        outputs, order = [], []
        with torch.inference_mode(), computing_in(self.precision, self.device):
            for length, rows in by_length.items():
                fields = torch.tensor([[encoded[name][row] for name in names] for row in rows], device=self.device)
                outputs += self._batcher(length).run(
                    lambda batch: self._network(**dict(zip(names, batch.unbind(1), strict=True))).logits,
                    fields,
                    advance,
                )
                order += rows
            return torch.cat(outputs).float().cpu()[torch.tensor(order).argsort()].numpy()

    def path(self, original: str, places: Array) -> GradientPath:
        """One gate for each part: at 0 its tokens are the padding embedding, at 1 their own."""
        if not self.tokenizer.is_fast:
            raise UsageError("gradient methods need a tokenizer that gives character offsets")
        self._network.set_attn_implementation("eager")  # the fused one has no second derivative
        encoded = self.tokenizer(original, return_offsets_mapping=True, return_tensors="pt").to(self.device)
        starts, ends = encoded.pop("offset_mapping")[0].T
        bounds = torch.tensor(places, device=self.device)
        overlap = ((starts < bounds[:, 1:]) & (ends > bounds[:, :1])).float()  # (parts, tokens)
        share = overlap / overlap.sum(0).clamp(min=1)
        tokens, padding = encoded["input_ids"], self.tokenizer.pad_token_id
        weight = self._network.get_input_embeddings().weight
        # An encoder-decoder embeds the text twice, the second time shifted by one place.
        tables = [layer for layer in self._network.modules() if isinstance(layer, torch.nn.Embedding)]
        tables = [table for table in tables if table.weight is weight]

        def gated(gates: Any) -> Any:
            def fade(table: Any, arguments: Any, embedded: Any) -> Any:
                absence = (1 - gates) @ share
                if not torch.equal(arguments[0][:1], tokens):
                    absence = torch.nn.functional.pad(absence, (1, -1))
                blank = 0 if padding is None else table.forward(tokens.new_tensor([[padding]]))
                return embedded - absence[..., None] * (embedded - blank)

            with contextlib.ExitStack() as hooks:
                for table in tables:
                    hooks.enter_context(table.register_forward_hook(fade))
                return self._network(**{name: field.repeat(len(gates), 1) for name, field in encoded.items()}).logits

        ones = torch.ones(1, len(places), device=self.device)
        return gated, 0 * ones, ones

    def _count_tokens(self, *texts: str) -> int:
        return len(self.tokenizer(*([text] for text in texts), verbose=False)["input_ids"][0])

    def _encode(self, inputs: list[Any]) -> Any:
        """From texts, or from pairs of them by their fields' names."""
        # With every word deleted, a tokenizer that adds no special tokens would give nothing.
        nothing = "" if self.tokenizer.num_special_tokens_to_add() else self.tokenizer.eos_token or " "
        columns = [inputs] if isinstance(inputs[0], str) else zip(*map(dict.values, inputs), strict=True)
        texts = ([text or nothing for text in column] for column in columns)
        return self.tokenizer(*texts, truncation=bool(self._window), max_length=self._window)

    def _batcher(self, length: int) -> Batcher:
        tokens = _TOKENS_IN_A_BATCH[self.device.partition(":")[0]]
        return self._batchers.setdefault(length, Batcher(self._batch_size or max(1, tokens // max(length, 1))))
