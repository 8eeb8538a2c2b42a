"""Hugging Face classifiers, from the hub or a folder."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from huggingface_hub import hf_hub_download
from PIL import Image

from rle_cli.core import Array
from rle_cli.errors import UsageError
from rle_cli.modalities.image.crop import Crop, trim_sliver
from rle_cli.models.base import Model, ModelCard
from rle_cli.models.cache import file_revision, model_files
from rle_cli.models.image_model import ImageModel
from rle_cli.models.sources.huggingface import adapters
from rle_cli.models.text_model import TextModel, token_window
from rle_cli.settings import Scores, Settings


def load_huggingface(name: str, settings: Settings) -> Model:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if (Path(name) / adapters.CONFIG_FILE).is_file():
        adapter = adapters.Adapter(Path(name))
        base = _Source.of(adapter.base, adapter.base_revision)
        network = adapter.merge_into(_load_classifier(base, name, adapter))
        has_own = any((Path(name) / file).is_file() for file in ("tokenizer_config.json", "preprocessor_config.json"))
        own = _Source.of(name, None)
        source, revision = own if has_own else base, f"{own.revision}+{base.revision}"
    else:
        source = _Source.of(name, settings.revision)
        network, revision = _load_classifier(source, name), source.revision
    model = wrap_transformer(network.eval(), name, revision, settings, source)
    model.takes_options |= set() if Path(name).is_dir() else {"revision"}
    return model


@dataclass(frozen=True)
class _Source:
    """A folder, or a hub repository at one commit, so that every file comes from the revision that is recorded."""

    name: str
    commit: str | None = None

    @classmethod
    def of(cls, name: str, revision: str | None) -> "_Source":
        if Path(name).is_dir():
            return cls(name)
        return cls(name, Path(hf_hub_download(name, "config.json", revision=revision)).parent.name)

    @property
    def revision(self) -> str:
        return self.commit or file_revision(*model_files(Path(self.name)))

    def load(self, auto_class: Any, **options: Any) -> Any:
        return auto_class.from_pretrained(self.name, revision=self.commit, trust_remote_code=False, **options)


def _load_classifier(source: _Source, name: str, adapter: adapters.Adapter | None = None) -> Any:
    config = source.load(transformers.AutoConfig)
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
            "choose a sequence or image classifier, or wrap this one in a function"
        )


def wrap_transformer(
    network: Any, name: str, revision: str, settings: Settings, source: _Source | None = None
) -> Model:
    """`source` is where the tokenizer or processor lies; a live network has none but its name."""
    _check_task(type(network).__name__, name)
    load, config = (source or _Source(name)).load, network.config
    labels = [str(config.id2label[index]) for index in range(config.num_labels)]
    kinds: dict[str | None, Scores] = {"regression": "raw", "multi_label_classification": "multilabel"}
    scores = kinds.get(config.problem_type, "logits")
    if network.main_input_name == "pixel_values":
        processor = load(transformers.AutoImageProcessor)
        crop: Any = _ProcessorCrop(processor)
        steps = crop.steps
        if settings.crop == "none":
            filtering = Image.Resampling(getattr(processor, "resample", Image.Resampling.BICUBIC)).name.lower()
            crop = Crop(steps["size"], steps["size"], interpolation=filtering, grey=len(steps["mean"]) == 1)
        model = ImageModel(
            ModelCard(name, revision, "image", labels, scores, steps), lambda: network, settings, crop, bool(source)
        )
        model.takes_options = frozenset()
        return model
    tokenizer = load(transformers.AutoTokenizer)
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
