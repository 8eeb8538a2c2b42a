"""Merging a PEFT adapter into its base model, which is quicker to run, where that changes no output."""

import warnings
from collections.abc import Callable
from typing import Any

import torch

from rle_cli.models.engines.torch_state import restoring

_SAMPLE_TOKENS = 8  # from each of the vocabulary's spread and its end, where added tokens lie
_USUAL_IMAGE_SIDE = 224
_TOLERANCE = 1e-4  # of the largest logit; float32 rounds a merge by far less


def merged_if_equal(load: Callable[[], Any]) -> Any:
    """The merged network if it gives the adapted one's logits, or else the adapted one.

    A merge is wrong where, for example, an adapter on the output layer also changes the input embeddings that are
    tied to it. Merging overwrites the weights, so `load` is then called again: a copy would double the memory.
    """
    adapted = load()
    if adapted.active_peft_config.is_prompt_learning:  # it has no weights to merge
        return adapted
    merged = _merge(adapted)
    if merged is not None:
        return merged
    del adapted
    return load()


def _merge(adapted: Any) -> Any:
    """The merged network, or None if PEFT cannot merge it or its logits change."""
    sample = _sample_input(adapted.get_base_model())
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):  # PEFT warns of what is measured here
        with restoring(adapted):
            expected = adapted(**sample)[0]
        try:
            merged = adapted.merge_and_unload()
        except (NotImplementedError, ValueError, TypeError, AttributeError, RuntimeError):  # each method's own refusal
            return None
        with restoring(merged):
            found = merged(**sample)[0]
    is_equal = torch.allclose(found, expected, rtol=0, atol=_TOLERANCE * expected.abs().max().item())
    return merged if is_equal else None


def _sample_input(network: Any) -> dict[str, Any]:
    config = network.config
    if network.main_input_name == "pixel_values":
        size = getattr(config, "image_size", None) or _USUAL_IMAGE_SIDE
        height, width = (size, size) if isinstance(size, int) else size
        shape = (1, getattr(config, "num_channels", 3), height, width)
        return {"pixel_values": torch.randn(shape, generator=torch.Generator().manual_seed(0))}
    n_tokens = config.get_text_config().vocab_size
    spread = torch.linspace(0, n_tokens - 1, _SAMPLE_TOKENS).long().tolist()
    tokens = [*spread, *range(n_tokens)[-_SAMPLE_TOKENS:]]
    end = getattr(config, "eos_token_id", None)
    if isinstance(end, int) and end < n_tokens:  # BART and T5 classify at this token
        tokens.append(end)
    ids = torch.tensor([tokens])
    sample = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
    if getattr(config, "is_encoder_decoder", False):
        sample["decoder_input_ids"] = ids
    return sample
