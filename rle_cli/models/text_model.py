"""A transformers text classifier."""

import bisect
import contextlib
import functools
import gc
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import numpy as np

from rle_cli.core import Array, GradientPath
from rle_cli.errors import InputError, MisfitError
from rle_cli.models.base import ModelCard
from rle_cli.models.network_model import NetworkModel
from rle_cli.models.tokens import Tokens
from rle_cli.settings import Settings

_MOST_CHARACTERS_IN_A_TOKEN = 100
# OpenVINO wins by its start-up and on small batches. Past this size that is not worth a second copy of the weights.
_MOST_WEIGHTS_TO_CONVERT = 500_000_000
_TRIED, _LONGEST_TRIED = "The soup was cold, but the staff could not have been kinder.", 400


class TextModel(NetworkModel):
    """Batches hold texts of one token count. Nothing is padded, so no work is wasted and a score
    cannot depend on its batch, whatever the tokenizer's padding.

    `load` gives the network and its tokenizer. With a cached conversion it is never called.
    """

    has_gradients = True

    def __init__(
        self,
        card: ModelCard,
        tokens: Tokens,
        load: Callable[[], tuple[Any, Any]],
        settings: Settings,
        cacheable: bool = True,
    ) -> None:
        super().__init__(card, settings)
        self.tokens, self.loaded, self._cacheable = tokens, functools.cache(load), cacheable
        self.mask_token, self._window = tokens.vocabulary.mask, card.preprocessing["window"]

    @property
    def tokenizer(self) -> Any:
        return self.loaded()[1]

    def takes_whole(self, given: str | dict[str, str]) -> bool:
        texts, separator = [given] if isinstance(given, str) else list(given.values()), self.tokens.vocabulary.separator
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

    def path(self, original: str, places: Array) -> GradientPath:
        from rle_cli.models.text_gradients import gated_path

        network, tokenizer = self.loaded()
        return gated_path(network.to(self.device), tokenizer, self.device, original, places)

    def _count_tokens(self, *texts: str) -> int:
        return self.tokens.encode([[text] for text in texts], None)[0].shape[1]

    def _for_engine(self, inputs: list[Any]) -> list[Array]:
        """From texts, or from pairs of them by their fields' names."""
        columns = [inputs] if isinstance(inputs[0], str) else list(zip(*map(dict.values, inputs), strict=True))
        return self.tokens.encode(columns, self._window)

    def _open_engine(self, inputs: list[Any]) -> Any:
        if self._cacheable and self._may_convert():
            from rle_cli.models.engines.conversion import NotConvertible, open_engine
            from rle_cli.models.engines.openvino_engine import OpenVinoTexts

            start = functools.partial(OpenVinoTexts, precision=self.precision, threads=self._settings.threads)
            with contextlib.suppress(NotConvertible):  # torch is nearly as quick once it has started
                engine = open_engine([self.card.revision, version("transformers")], self._sample, start)
                self.loaded.cache_clear()  # the engine has its own copy of the weights
                gc.collect()
                return engine
        from rle_cli.models.engines.torch_texts import TorchTexts

        return TorchTexts(self._token_network(), self.device, self.precision, self._settings)

    def _sample(self) -> Any:
        """A trace can fix a length, or a branch that only long texts take, so several are checked."""
        from rle_cli.models.engines.conversion import NotConvertible, Sample

        network, window = self._token_network(), min(self._window or _LONGEST_TRIED, _LONGEST_TRIED)
        if sum(weight.numel() for weight in network.parameters()) > _MOST_WEIGHTS_TO_CONVERT:
            raise NotConvertible("it is too large")
        usual, *others = self.tokens.encode([[_TRIED, "", f"{_TRIED} " * 40]], window)
        (pair,) = self.tokens.encode([[_TRIED], ["It was not bad."]], window)
        return Sample(network, [np.stack([usual] * 3), *(one[None] for one in (*others, pair))], free_axes=(0, 2))

    def _token_network(self) -> Any:
        from rle_cli.models.engines.torch_texts import TokenNetwork

        return TokenNetwork(self.loaded()[0], self.tokens.vocabulary.names)
