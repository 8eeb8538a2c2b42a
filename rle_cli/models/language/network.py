"""The calls to a transformers network that writes text, and the count of the tokens that it reads."""

import contextlib
import inspect
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import transformers

from rle_cli.core import Array
from rle_cli.models.engines.devices import computing_in

# In nats. In float32, two ways to compute a log-probability differ by 1e-4 or less.
TOLERANCE = 1e-3
# Turns off every other way of searching that a generation config can ask for. Its other settings hold.
_GREEDY = {
    "do_sample": False,
    "num_beams": 1,
    "num_return_sequences": 1,
    "penalty_alpha": None,
    "prompt_lookup_num_tokens": None,
    "max_time": None,
    "use_cache": True,  # a trainer often leaves it off
}


@dataclass(frozen=True)
class Generation:
    """What `generate` wrote."""

    start: list[int]  # what stood before it: the prompt, or a decoder's start token
    tokens: list[int]
    log_probabilities: Array  # (tokens,) the network's own, before any penalty

    def agrees_with(self, log_probabilities: Array) -> bool:
        """Whether these, found another way for its first tokens, are the same but for rounding."""
        own = self.log_probabilities[: len(log_probabilities)]
        return bool(np.allclose(log_probabilities, own, rtol=0, atol=TOLERANCE))


class Network:
    """A causal or encoder-decoder network, with or without a PEFT adapter around it."""

    def __init__(self, module: Any, tokenizer: Any, device: str, precision: str, threads: int | None) -> None:
        self.precision = precision
        self.tokens_read = 0
        self._module = module.requires_grad_(False).to(device)
        self._tokenizer = tokenizer
        self._device = device
        self._threads = threads
        self._base = module.get_base_model() if hasattr(module, "get_base_model") else module
        self.generation_config = module.generation_config
        self.is_encoder_decoder = bool(getattr(module.config, "is_encoder_decoder", False))
        keywords = inspect.signature(self._base.forward).parameters
        self._keeps_few_logits = "logits_to_keep" in keywords
        self._cache_name = "cache" if "cache" in keywords else "past_key_values"  # transformers 5 has had both

    def generate(self, prompt: list[int], most_tokens: int, **options: Any) -> Generation:
        """The greedy answer, by transformers' own `generate`."""
        if self.is_encoder_decoder:
            self.tokens_read += len(prompt)  # the encoder runs apart from the steps that are counted
        if self.generation_config.stop_strings:
            options.setdefault("tokenizer", self._tokenizer)
        with (
            self._computing(),
            self._base.register_forward_pre_hook(self._count_step, with_kwargs=True),
            warnings.catch_warnings(action="ignore", category=UserWarning),  # about arguments that no user gave
        ):
            output = self._module.generate(
                **self._inputs(prompt),
                **_GREEDY,
                **options,
                max_new_tokens=most_tokens,
                return_dict_in_generate=True,
                output_logits=True,
            )
        sequence = output.sequences[0].tolist()
        start = len(sequence) - len(output.logits)
        tokens = sequence[start:]
        return Generation(sequence[:start], tokens, log_probabilities_of(tokens, torch.cat(output.logits)))

    def force(self, prompt: list[int], answer: list[int]) -> Array:
        """(answer,) log-probabilities, from `generate` as it is made to write these tokens one by one."""
        processors = transformers.LogitsProcessorList([_Dictation(answer)])
        never_stop = {"eos_token_id": None, "forced_eos_token_id": None, "stop_strings": None}
        return self.generate(prompt, len(answer), logits_processor=processors, **never_stop).log_probabilities

    def read(self, tokens: list[int], count: int) -> Any:
        """(count, vocabulary) logits at the last positions, from one plain pass."""
        return self._forward(self._inputs(tokens), count, use_cache=False).logits[0, -count:]

    def read_on(self, cache: Any, tokens: list[int], count: int) -> tuple[Any, Any]:
        """The same for tokens that follow those in a key-value cache, or None; and the cache that has them all."""
        inputs = {"input_ids": self._tensor(tokens)}
        if cache is not None:
            inputs[self._cache_name] = cache
        output = self._forward(inputs, count, use_cache=True)
        return output.logits[0, -count:], getattr(output, self._cache_name, None)

    def decode(self, prompt: list[int], written: list[int], count: int) -> Any:
        """(count, vocabulary) logits at the last positions of an encoder-decoder's `written` tokens."""
        self.tokens_read += len(prompt) + len(written)
        with self._computing():
            output = self._module(**self._inputs(prompt), decoder_input_ids=self._tensor(written), use_cache=False)
        return output.logits[0, -count:]

    @contextlib.contextmanager
    def in_float32(self) -> Iterator[None]:
        """For checks, whose differences the rounding of 16 bits would hide."""
        precision = self.precision
        self.precision = "float32"
        try:
            yield
        finally:
            self.precision = precision

    def _forward(self, inputs: dict[str, Any], count: int, **options: Any) -> Any:
        self.tokens_read += inputs["input_ids"].shape[1]
        if self._keeps_few_logits:
            options["logits_to_keep"] = count
        with self._computing():
            return self._module(**inputs, **options)

    def _count_step(self, module: Any, arguments: Any, keywords: dict[str, Any]) -> None:
        names = ("decoder_input_ids",) if self.is_encoder_decoder else ("input_ids", "inputs_embeds")
        self.tokens_read += sum(keywords[name].shape[1] for name in names if keywords.get(name) is not None)

    @contextlib.contextmanager
    def _computing(self) -> Iterator[None]:
        with torch.inference_mode(), computing_in(self.precision, self._device, self._threads):
            yield

    def _inputs(self, tokens: list[int]) -> dict[str, Any]:
        # Without a mask, `generate` would hide any token of the prompt that also serves as padding.
        ids = self._tensor(tokens)
        return {"input_ids": ids, "attention_mask": torch.ones_like(ids)}

    def _tensor(self, tokens: list[int]) -> Any:
        return torch.tensor([tokens], device=self._device)


class _Dictation:
    """A logits processor that allows only the next of the given tokens."""

    def __init__(self, tokens: list[int]) -> None:
        self._tokens = iter(tokens)

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        allowed = torch.full_like(scores, -torch.inf)
        allowed[:, next(self._tokens)] = 0
        return allowed


def log_probabilities_of(tokens: list[int], logits: Any) -> Array:
    """(tokens, vocabulary) logits -> (tokens,) the log-probability of each token in its row."""
    return np.asarray(logits.float().log_softmax(1)[range(len(tokens)), tokens].cpu())
