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
from rle_cli.settings import LoadingOptions

_WRITER_NAME = re.compile(
    "CausalLM|LMHead|ConditionalGeneration|MarianMTModel|^EncoderDecoderModel|BertGenerationDecoder"
)


def is_writer(architecture: str) -> bool:
    """Whether a transformers class of this name writes text."""
    return bool(_WRITER_NAME.search(architecture))


def generator_class(config: Any) -> Any:
    """The auto class that loads a language model with this config, or None if there is none."""
    if getattr(config, "is_encoder_decoder", False):
        is_known = type(config) in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING
        return transformers.AutoModelForSeq2SeqLM if is_known else None
    is_known = type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
    return transformers.AutoModelForCausalLM if is_known else None


def load_generator(files: Files, config: Any) -> Any:
    """The network, or None if it was not saved as a language model."""
    auto_class = generator_class(config)
    if auto_class is None or not any(map(is_writer, config.architectures or ())):
        return None
    network, loading = files.load(auto_class, dtype=torch.float32, output_loading_info=True)
    if loading["missing_keys"]:  # transformers has filled them with random numbers
        raise UsageError(
            f"--model {files.name} lacks the weights {min(loading['missing_keys'])}; save the whole model again"
        )
    return network


def wrap_language_model(network: Any, name: str, revision: str, files: Files, settings: LoadingOptions) -> Model:
    """`files` has the tokenizer."""
    if settings.labels or settings.scores:
        raise UsageError(f"--model {name} is a language model, which has no classes; --answer names what to explain")
    tokenizer = files.tokenizer()
    steps = {
        "tokenizer": type(tokenizer).__name__,
        "window": token_window(network, tokenizer),
        "chat_template": bool(tokenizer.chat_template),
        "answer": "tokens in place",  # a stored result whose answer was scored otherwise is then not reused
    }
    card = ModelCard(name, revision, "text", preprocessing=steps, generates=True)
    if getattr(network.config, "is_encoder_decoder", False):
        return EncoderDecoderModel(card, network, tokenizer, settings)
    return CausalModel(card, network, tokenizer, settings)
