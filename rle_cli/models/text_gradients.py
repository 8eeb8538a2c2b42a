"""A text classifier as a differentiable function of its parts."""

import contextlib
from typing import Any

import torch

from rle_cli.core import Array, GradientPath
from rle_cli.errors import UsageError
from rle_cli.models.engines.torch_state import restoring


def gated_path(network: Any, tokenizer: Any, window: int | None, original: str, places: Array) -> GradientPath:
    """One gate for each part: at 0 its tokens are the padding embedding, at 1 their own.

    `places` is (parts, 2), each part's start and end. The path's function takes (m, parts) gates to (m, classes).
    """
    if not tokenizer.is_fast:
        raise UsageError("gradient methods need a tokenizer that gives character offsets")
    network.set_attn_implementation("eager")  # the fused one has no second derivative
    weight = network.get_input_embeddings().weight
    encoded = tokenizer(
        original, truncation=bool(window), max_length=window, return_offsets_mapping=True, return_tensors="pt"
    ).to(weight.device)
    shares = _token_shares(encoded.pop("offset_mapping")[0], torch.tensor(places, device=weight.device))
    tokens = encoded["input_ids"]
    # An encoder-decoder embeds the text twice, the second time shifted by one place.
    tables = [layer for layer in network.modules() if isinstance(layer, torch.nn.Embedding) and layer.weight is weight]

    def gated(gates: Any) -> Any:
        def fade(table: Any, arguments: Any, embedded: Any) -> Any:
            absence = (1 - gates) @ shares
            is_shifted = not torch.equal(arguments[0][:1], tokens)
            if is_shifted:
                absence = torch.nn.functional.pad(absence, (1, -1))
            blank = 0
            if tokenizer.pad_token_id is not None:
                blank = table.forward(tokens.new_tensor([[tokenizer.pad_token_id]]))
            return embedded - absence[..., None] * (embedded - blank)

        with restoring(network), contextlib.ExitStack() as hooks:
            for table in tables:
                hooks.enter_context(table.register_forward_hook(fade))
            return network(**{name: field.repeat(len(gates), 1) for name, field in encoded.items()}).logits

    all_present = torch.ones(1, len(places), device=weight.device)
    return gated, torch.zeros_like(all_present), all_present


def _token_shares(token_spans: Any, part_spans: Any) -> Any:
    """(parts, tokens) from (tokens, 2) and (parts, 2) offsets. The parts that overlap a token share it equally."""
    starts, ends = token_spans.T
    overlaps = ((starts < part_spans[:, 1:]) & (ends > part_spans[:, :1])).float()
    return overlaps / overlaps.sum(0).clamp(min=1)
