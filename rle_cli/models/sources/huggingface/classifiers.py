"""Hugging Face models, from the hub or a folder: classifiers here, and the way to the other kinds."""

import re
from pathlib import Path
from typing import Any

import torch
import transformers

from rle_cli.errors import UsageError
from rle_cli.models.base import Model, ModelCard
from rle_cli.models.sources.huggingface import adapters
from rle_cli.models.sources.huggingface.generators import load_generator, wrap_language_model
from rle_cli.models.sources.huggingface.hub import Files
from rle_cli.models.sources.huggingface.processors import with_processor
from rle_cli.models.sources.huggingface.zero_shot import is_dual_encoder, load_zero_shot
from rle_cli.models.text_model import TextModel
from rle_cli.models.tokens import OwnTokens, token_window
from rle_cli.settings import Scores, Settings


def load_adapter(name: str, settings: Settings) -> Model:
    _be_quiet()
    adapter = adapters.Adapter(Path(name))
    base, own = Files.of(adapter.base, adapter.base_revision), Files.of(name, None)
    config = base.load(transformers.AutoConfig)
    writer = load_generator(base, config) if adapter.writes else None
    network = adapter.merge_into(writer or _load_classifier(base, config, name, adapter))
    has_own = any((Path(name) / file).is_file() for file in ("tokenizer_config.json", "preprocessor_config.json"))
    return wrap_transformer(network.eval(), name, f"{own.revision}+{base.revision}", settings, own if has_own else base)


def load_whole(files: Files, settings: Settings) -> Model:
    _be_quiet()
    config = files.load(transformers.AutoConfig)
    if type(config) in transformers.MODEL_FOR_ZERO_SHOT_IMAGE_CLASSIFICATION_MAPPING and is_dual_encoder(config):
        return load_zero_shot(files, settings)
    network = load_generator(files, config) or _load_classifier(files, config, files.name)
    return wrap_transformer(network.eval(), files.name, files.revision, settings, files)


def _be_quiet() -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()


def _load_classifier(source: Files, config: Any, name: str, adapter: adapters.Adapter | None = None) -> Any:
    if type(config) in transformers.MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING:
        loader = transformers.AutoModelForImageClassification
    elif type(config) in transformers.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING:
        loader = transformers.AutoModelForSequenceClassification
    else:
        raise UsageError(f"--model {name} is a {config.model_type} model, not an image or text classifier")
    if not (classes := adapter and adapter.count_classes()):
        for architecture in config.architectures or ():
            _check_task(architecture, name)
    elif classes != config.num_labels:
        config.num_labels = classes
    network, loading = source.load(
        loader, config=config, output_loading_info=True, dtype=torch.float32, ignore_mismatched_sizes=bool(classes)
    )
    # transformers would fill these with random numbers.
    untrained = {key for key in loading["missing_keys"] if "num_batches_tracked" not in key}
    if missing := sorted(untrained - set(adapter.weights if adapter else ())):
        raise UsageError(
            f"--model {name} has no trained classifier head (it lacks {missing[0]}); choose a fine-tuned model"
        )
    return network


def _check_task(architecture: str, name: str) -> None:
    """A token classifier's head has the name and the shape of a text classifier's, and would load as one."""
    if hasattr(transformers, architecture) and not re.search("(Sequence|Image)Classification", architecture):
        raise UsageError(
            f"--model {name} is a {architecture}, which has no trained classifier head for a whole text or picture; "
            "choose a classifier or a language model, or wrap this one in a function"
        )


def wrap_transformer(
    network: Any, name: str, revision: str, settings: Settings, files: Files, is_live: bool = False
) -> Model:
    """`files` has the tokenizer or the processor."""
    if network.can_generate():
        return wrap_language_model(network, name, revision, files, settings)
    _check_task(type(network).__name__, name)
    config = network.config
    labels = [str(config.id2label[index]) for index in range(config.num_labels)]
    kinds: dict[str | None, Scores] = {"regression": "raw", "multi_label_classification": "multilabel"}
    scores = kinds.get(config.problem_type, "logits")
    if network.main_input_name == "pixel_values":
        return with_processor(ModelCard(name, revision, "image", labels, scores), network, files, settings, not is_live)
    tokenizer = files.tokenizer()
    steps = {"tokenizer": type(tokenizer).__name__, "window": token_window(network, tokenizer)}
    if getattr(config, "pad_token_id", None) is None:
        config.pad_token_id = -1  # decoders refuse batches without one; no token has it
    card, loaded = ModelCard(name, revision, "text", labels, scores, steps), (network.requires_grad_(False), tokenizer)
    return TextModel(card, OwnTokens(tokenizer), lambda: loaded, settings, cacheable=not is_live)
