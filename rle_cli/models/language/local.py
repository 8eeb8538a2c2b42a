"""A transformers language model, causal or encoder-decoder."""

import inspect
from typing import Any

import numpy as np
import torch

from rle_cli.core import Advance, Array
from rle_cli.errors import InputError
from rle_cli.models.base import ModelCard
from rle_cli.models.engines.devices import choose_device, computing_in
from rle_cli.models.language.base import ANSWER_TOKENS, LanguageModel, Reply, by_character, continued
from rle_cli.settings import Settings


class LocalLanguageModel(LanguageModel):
    engine = "torch"

    def __init__(self, card: ModelCard, network: Any, tokenizer: Any, settings: Settings) -> None:
        self.card, self._tokenizer, self._window = card, tokenizer, card.preprocessing["window"]
        (self.device, self.notices), self._threads = choose_device(settings.device), settings.threads
        self.precision = "float32" if settings.precision == "auto" else settings.precision
        self._network = network.requires_grad_(False).to(self.device)
        self.longest_answer = settings.answer_tokens or ANSWER_TOKENS

    def _prompt_tokens(self, prompt: str) -> list[int]:
        tokenizer = self._tokenizer
        if not tokenizer.chat_template:
            return tokenizer(prompt, verbose=False)["input_ids"] or [tokenizer.bos_token_id or tokenizer.eos_token_id]
        chat = tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}], add_generation_prompt=True, tokenize=False
        )
        return tokenizer(chat, add_special_tokens=False, verbose=False)["input_ids"]

    def _answer_tokens(self, written: str, answer: str) -> tuple[list[int], list[int]]:
        """The tokens of the answer as it is `written` after the prompt, and where in the answer each ends."""
        tokens = self._tokenizer(written, add_special_tokens=False)["input_ids"]
        lengths = [len(self._tokenizer.decode(tokens[k + 1 :]).lstrip()) for k in range(len(tokens))]
        # A token ends before the space that leads the next.
        return tokens, [len(answer[: len(answer) - rest].rstrip()) for rest in lengths]

    def _tensor(self, tokens: list[int]) -> Any:
        return torch.tensor([tokens], device=self.device)


class CausalModel(LocalLanguageModel):
    """Prompts are read in sorted order through one key-value cache, so each pays only for what follows the
    prefix that it shares with the one before. Memory is that of one prompt."""

    def __init__(self, card: ModelCard, network: Any, tokenizer: Any, settings: Settings) -> None:
        super().__init__(card, network, tokenizer, settings)
        self._cache: Any = None
        self._cached: list[int] = []
        keywords = inspect.signature(network.forward).parameters
        self._keeps_few_logits = "logits_to_keep" in keywords
        self._cache_name = "cache" if "cache" in keywords else "past_key_values"  # transformers 5 has had both

    def takes_whole(self, given: Any) -> bool:
        super().takes_whole(given)
        return not self._window or len(self._prompt_tokens(given)) + self.longest_answer <= self._window

    def for_input(self, original: Any, answer: str | None) -> Any:
        self._cached = []  # so that a result's last digits do not depend on the input before it
        return super().for_input(original, answer)

    def generate(self, prompt: str) -> Reply:
        tokens, answer = self._prompt_tokens(prompt), list[int]()
        ends = {self._tokenizer.eos_token_id, *np.ravel(self._network.generation_config.eos_token_id).tolist()}
        while len(answer) < self.longest_answer and not ends & set(answer[-1:]):
            answer.append(int(self._last_logits(tokens + answer, 1).argmax()))
        text = self._tokenizer.decode(answer, skip_special_tokens=True)
        return Reply(text, is_own=True, has_ended=answer[-1] in ends)

    def score(self, prompts: list[str], reply: Reply, advance: Advance) -> Array:
        answer = reply.text
        encoded, scores = [self._prompt_tokens(prompt) for prompt in prompts], np.zeros((len(prompts), len(answer)))
        written = [answer if self._tokenizer.chat_template else continued(prompt, answer) for prompt in prompts]
        spellings = {spelling: self._answer_tokens(spelling, answer) for spelling in set(written)}
        for row in sorted(range(len(prompts)), key=encoded.__getitem__):
            tokens, ends = spellings[written[row]]
            if self._window and len(encoded[row]) + len(tokens) > self._window + 1:
                raise InputError("has an answer that does not fit the model's window; raise --answer-tokens")
            logits = self._last_logits(encoded[row] + tokens[:-1], len(tokens))
            scores[row] = by_character(ends, _of_tokens(logits, tokens), len(answer))
            advance(1)
        return scores

    def _last_logits(self, tokens: list[int], count: int) -> Any:
        """(count, vocabulary)"""
        alike = [old == new for old, new in zip(self._cached, tokens[:-count], strict=False)]
        shared = [*alike, False].index(False)
        cache, cached, self._cached = self._cache, len(self._cached), []  # a failure leaves it half written
        if shared < cached and not _can_go_back(cache):
            shared = 0
        with torch.inference_mode(), computing_in(self.precision, self.device, self._threads):
            if 0 < shared < cached:
                cache.crop(shared - cached)
            options = {self._cache_name: cache} if shared else {}
            options |= {"logits_to_keep": count} if self._keeps_few_logits else {}
            output = self._network(self._tensor(tokens[shared:]), use_cache=True, **options)
        self.tokens_read += len(tokens) - shared
        self._cache = getattr(output, self._cache_name, None)
        self._cached = [] if self._cache is None else tokens
        return output.logits[0, -count:]


class EncoderDecoderModel(LocalLanguageModel):
    """An encoder reads the whole prompt at once, so no prefix can be reused."""

    def takes_whole(self, given: Any) -> bool:
        super().takes_whole(given)
        return not self._window or len(self._prompt_tokens(given)) <= self._window

    def generate(self, prompt: str) -> Reply:
        tokens = self._prompt_tokens(prompt)
        self.tokens_read += len(tokens)
        with torch.inference_mode(), computing_in(self.precision, self.device, self._threads):
            greedy = {"do_sample": False, "num_beams": 1, "max_new_tokens": self.longest_answer}
            (answer,) = self._network.generate(self._tensor(tokens), **greedy)
        text = self._tokenizer.decode(answer, skip_special_tokens=True)
        return Reply(text, is_own=True, has_ended=len(answer) <= self.longest_answer)

    def score(self, prompts: list[str], reply: Reply, advance: Advance) -> Array:
        answer = reply.text
        tokens, ends = self._answer_tokens(answer, answer)
        # BART's decoder starts with a token of its own, which is no part of the answer.
        labelled = self._tokenizer(text_target=answer)["input_ids"]
        labels, scores = labelled[: labelled.index(tokens[0])] + tokens, []
        for prompt in map(self._prompt_tokens, prompts):
            with torch.inference_mode(), computing_in(self.precision, self.device, self._threads):
                logits = self._network(self._tensor(prompt), labels=self._tensor(labels)).logits[0, -len(tokens) :]
            scores.append(by_character(ends, _of_tokens(logits, tokens), len(answer)))
            self.tokens_read += len(prompt) + len(labels)
            advance(1)
        return np.array(scores)


def _of_tokens(logits: Any, tokens: list[int]) -> Array:
    return logits.float().log_softmax(1)[range(len(tokens)), tokens].cpu().numpy()


def _can_go_back(cache: Any) -> bool:
    """A sliding window or a recurrent state has forgotten what it would need."""
    return all(type(layer).__name__ == "DynamicLayer" for layer in getattr(cache, "layers", None) or [None])
