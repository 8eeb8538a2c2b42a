"""CLIP and SigLIP as classifiers over --labels."""

from typing import Any

import torch
import transformers

from rle_cli.errors import UsageError
from rle_cli.modalities.text.template import Template
from rle_cli.models.base import Model, ModelCard
from rle_cli.models.labels import read_labels
from rle_cli.models.sources.huggingface.hub import Files
from rle_cli.models.sources.huggingface.processors import with_processor
from rle_cli.settings import Scores, Settings

_CAPTION = "This is a photo of {text}."  # as in the transformers pipeline


def is_dual_encoder(config: Any) -> bool:
    """One that was not saved with a classifier's head."""
    return config.model_type in ("clip", "siglip") and "Classification" not in "".join(config.architectures or ())


def load_zero_shot(files: Files, settings: Settings) -> Model:
    labels, caption = (
        read_labels(settings.labels) if settings.labels else [],
        Template.read(settings.template or _CAPTION),
    )
    network = files.load(transformers.AutoModelForZeroShotImageClassification, dtype=torch.float32).eval()
    is_sigmoid = hasattr(network, "logit_bias")
    if len(labels) < 2 - is_sigmoid:
        raise UsageError(f"--model {files.name} has no classes of its own; name them, as in --labels cat,dog")
    if caption.slots != ["text"]:
        raise UsageError("for a picture's labels, --template has the one slot {text}")
    captions = [caption.fill({"text": label}) for label in labels]
    # SigLIP was trained on captions that are padded to its full length.
    tokens = files.tokenizer()(
        captions, padding="max_length" if is_sigmoid else True, truncation=True, return_tensors="pt"
    )
    scores: Scores = "multilabel" if is_sigmoid else "logits"
    card = ModelCard(files.name, files.revision, "image", labels, scores, {"captions": captions})
    model = with_processor(card, _AgainstCaptions(network, tokens), files, settings, cacheable=True)
    model.takes_options |= {"template"}
    return model


class _AgainstCaptions(torch.nn.Module):
    """The picture's tower, with the captions encoded once."""

    def __init__(self, network: Any, tokens: Any) -> None:
        super().__init__()
        self.tower, self.projection = network.vision_model, getattr(network, "visual_projection", torch.nn.Identity())
        with torch.no_grad():
            captions = getattr(network, "text_projection", torch.nn.Identity())(
                network.text_model(**tokens).pooler_output
            )
            self.register_buffer("captions", network.logit_scale.exp() * torch.nn.functional.normalize(captions))
            self.bias = float(getattr(network, "logit_bias", 0))

    def forward(self, pixel_values: Any) -> Any:
        pictures = self.projection(self.tower(pixel_values).pooler_output)
        return torch.nn.functional.normalize(pictures) @ self.captions.T + self.bias
