"""Hugging Face models that write text."""

import re
from typing import Any

import torch
import transformers

from rle_cli.errors import UsageError
from rle_cli.models.base import Model, ModelCard
from rle_cli.models.language.local import CausalModel, EncoderDecoderModel
from rle_cli.models.sources.huggingface.hub import Files
from rle_cli.models.tokens import token_window
from rle_cli.settings import Settings


def load_generator(files: Files, config: Any) -> Any:
    """The network, or None if it was not saved as a language model."""
    if not any(re.search("CausalLM|LMHeadModel|ConditionalGeneration", name) for name in config.architectures or ()):
        return None
    if type(config) in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING:
        return files.load(transformers.AutoModelForSeq2SeqLM, dtype=torch.float32)
    if type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING and not getattr(config, "is_encoder_decoder", False):
        return files.load(transformers.AutoModelForCausalLM, dtype=torch.float32)
    return None


def wrap_language_model(network: Any, name: str, revision: str, files: Files, settings: Settings) -> Model:
    if settings.labels or settings.scores:
        raise UsageError(f"--model {name} is a language model, which has no classes; --answer names what to explain")
    tokenizer = files.tokenizer()
    steps = {"tokenizer": type(tokenizer).__name__, "window": token_window(network, tokenizer)}
    card = ModelCard(
        name, revision, "text", preprocessing=steps | {"chat_template": bool(tokenizer.chat_template)}, generates=True
    )
    return (EncoderDecoderModel if network.config.is_encoder_decoder else CausalModel)(
        card, network, tokenizer, settings
    )
