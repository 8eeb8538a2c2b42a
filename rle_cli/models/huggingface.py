"""Hugging Face classifiers, from the hub or a folder."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

from rle_cli.core import Array
from rle_cli.errors import UsageError
from rle_cli.models.base import Model, ModelCard
from rle_cli.models.cache import file_revision, hub_revision, model_files
from rle_cli.models.crop import trim_sliver
from rle_cli.models.image_model import ImageModel
from rle_cli.models.text_model import TextModel, token_window
from rle_cli.settings import Scores, Settings


def load_huggingface(name: str, settings: Settings) -> Model:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    if type(config) in transformers.MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING:
        loader = transformers.AutoModelForImageClassification
    elif type(config) in transformers.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING:
        loader = transformers.AutoModelForSequenceClassification
    else:
        raise UsageError(f"--model {name} is a {config.model_type} model, not an image or text classifier")
    network, loading = loader.from_pretrained(
        name, trust_remote_code=False, output_loading_info=True, dtype=torch.float32
    )
    # transformers would fill these with random numbers.
    if missing := sorted(key for key in loading["missing_keys"] if "num_batches_tracked" not in key):
        raise UsageError(
            f"--model {name} has no trained classifier head (it lacks {missing[0]}); choose a fine-tuned model"
        )
    local = Path(name).is_dir()
    revision = file_revision(*model_files(Path(name))) if local else hub_revision(name, "config.json")
    return wrap_transformer(network.eval(), name, revision or "unknown", settings, cacheable=bool(revision))


def wrap_transformer(network: Any, name: str, revision: str, settings: Settings, cacheable: bool) -> Model:
    config = network.config
    labels = [str(config.id2label[index]) for index in range(config.num_labels)]
    kinds: dict[str | None, Scores] = {"regression": "raw", "multi_label_classification": "multilabel"}
    scores = kinds.get(config.problem_type, "logits")
    if network.main_input_name == "pixel_values":
        crop = _ProcessorCrop(transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=False))
        card = ModelCard(name, revision, "image", labels, scores, crop.steps)
        return ImageModel(card, lambda: network, settings, crop, cacheable)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise UsageError(f"--model {name} has no tokenizer; save it there with tokenizer.save_pretrained")
    steps = {"tokenizer": type(tokenizer).__name__, "window": token_window(network, tokenizer)}
    return TextModel(ModelCard(name, revision, "text", labels, scores, steps), network, tokenizer, settings)


class _ProcessorCrop:
    """Runs the model's own processor and undoes its normalisation, which leaves its picture.

    Processors describe their steps in many ways, so the normalisation is measured on flat colours.
    """

    def __init__(self, processor: Any) -> None:
        self._processor = processor
        flat = [self._process(Image.new("RGB", (256, 256), colour)) for colour in ("black", "white", "red")]
        black, white, red = (planes[len(planes) // 2, planes.shape[1] // 2] for planes in flat)
        self._std, self._mean = 1 / (white - black), -black / (white - black)
        self._bgr = bool((red * self._std + self._mean)[0] < 0.5)
        self.steps = {
            "processor": type(processor).__name__,
            "size": list(flat[0].shape[:2]),
            "mean": self._mean.round(6).tolist(),
            "std": self._std.round(6).tolist(),
            "bgr": self._bgr,
        }

    def __call__(self, image: Image.Image) -> Array:
        pixels = 255 * (self._process(trim_sliver(image)) * self._std + self._mean)
        pixels = np.broadcast_to(pixels[..., ::-1] if self._bgr else pixels, (*pixels.shape[:2], 3))
        return pixels.round().clip(0, 255).astype(np.uint8)

    def _process(self, image: Image.Image) -> Array:
        mean = getattr(self._processor, "image_mean", None)
        if mean is not None and np.size(mean) == 1 and not isinstance(mean, float):
            image = image.convert("L")
        planes = self._processor(images=image, return_tensors="pt")["pixel_values"][0]
        return planes.permute(1, 2, 0).double().numpy()
