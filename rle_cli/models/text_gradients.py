"""A text classifier as a differentiable function of its parts."""

import contextlib
from typing import Any

import torch

from rle_cli.core import Array, GradientPath
from rle_cli.errors import UsageError


def gated_path(network: Any, tokenizer: Any, device: str, original: str, places: Array) -> GradientPath:
    """One gate for each part: at 0 its tokens are the padding embedding, at 1 their own."""
    if not tokenizer.is_fast:
        raise UsageError("gradient methods need a tokenizer that gives character offsets")
    network.set_attn_implementation("eager")  # the fused one has no second derivative
    encoded = tokenizer(original, return_offsets_mapping=True, return_tensors="pt").to(device)
    starts, ends = encoded.pop("offset_mapping")[0].T
    bounds = torch.tensor(places, device=device)
    overlap = ((starts < bounds[:, 1:]) & (ends > bounds[:, :1])).float()  # (parts, tokens)
    share = overlap / overlap.sum(0).clamp(min=1)
    tokens, padding = encoded["input_ids"], tokenizer.pad_token_id
    weight = network.get_input_embeddings().weight
    # An encoder-decoder embeds the text twice, the second time shifted by one place.
    tables = [layer for layer in network.modules() if isinstance(layer, torch.nn.Embedding)]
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
            return network(**{name: field.repeat(len(gates), 1) for name, field in encoded.items()}).logits

    ones = torch.ones(1, len(places), device=device)
    return gated, 0 * ones, ones
