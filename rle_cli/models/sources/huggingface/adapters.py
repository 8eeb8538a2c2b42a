"""LoRA and other PEFT adapters as models."""

from dataclasses import replace

import transformers

from rle_cli.models.base import Model
from rle_cli.models.sources.huggingface.adapter_folder import AdapterFolder
from rle_cli.models.sources.huggingface.classifiers import wrap_transformer
from rle_cli.models.sources.huggingface.merging import merged_if_equal
from rle_cli.settings import LoadingOptions


def load_adapter(name: str, settings: LoadingOptions) -> Model:
    """The model that an adapter's folder makes of its base."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    adapter = AdapterFolder(name)
    network = merged_if_equal(adapter.load)
    model = wrap_transformer(network, name, adapter.revision, settings, adapter.preprocessing_files)
    if not adapter.has_problem_type:
        model.card = replace(model.card, scores=None)  # they are then judged from the outputs, and the result says so
    return model
