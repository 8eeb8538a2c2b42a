"""timm models, by name, hub id or folder."""

import contextlib
import json
import math
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rle_cli.errors import UsageError, did_you_mean
from rle_cli.models.base import ModelCard
from rle_cli.models.cache import cache_path, file_revision, hub_revision, model_files
from rle_cli.models.crop import Crop
from rle_cli.models.image_model import ImageModel, image_preprocessing
from rle_cli.settings import Settings

_WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")


def recall_timm(name: str, settings: Settings) -> ImageModel | None:
    """A hub model that has run here before, without the seconds that importing timm takes."""
    if settings.weights:
        return None
    try:
        card = ModelCard(**json.loads(_card_file(name, settings).read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError):
        return None
    if hub_revision(card.name, *_WEIGHT_FILES) != card.revision:
        return None
    return ImageModel(card, lambda: _pretrained(name), settings)


def is_timm_name(name: str) -> bool:
    import timm

    return bool(timm.is_model(name))


def unknown_model(name: str) -> UsageError:
    import timm

    return UsageError(f"--model {name!r} is no timm model, hub id or file.{did_you_mean(name, timm.list_models())}")


def load_timm(name: str, settings: Settings) -> ImageModel:
    network = _with_weights(name, settings.weights) if settings.weights else _pretrained(name)
    if not network.num_classes:
        raise UsageError(f"--model {name} has no classifier head; choose a fine-tuned model")
    source = network.pretrained_cfg
    repository = name.removeprefix("hf-hub:") if name.startswith("hf-hub:") else source.get("hf_hub_id")
    if settings.weights:
        card = timm_card(network, name, file_revision(settings.weights), None, settings)
    elif name.startswith("local-dir:"):
        folder = Path(name.removeprefix("local-dir:"))
        card = timm_card(network, str(folder), file_revision(*model_files(folder)), timm_labels(network), settings)
    else:
        revision = repository and hub_revision(repository, *_WEIGHT_FILES)
        card = timm_card(network, repository or name, revision or source.get("url", ""), timm_labels(network), settings)
        with contextlib.suppress(OSError):  # a read-only cache only costs time
            _card_file(name, settings).parent.mkdir(parents=True, exist_ok=True)
            _card_file(name, settings).write_text(json.dumps(asdict(card)), encoding="utf-8")
    return ImageModel(card, lambda: network, settings)


def timm_card(network: Any, name: str, revision: str, labels: list[str] | None, settings: Settings) -> ModelCard:
    import timm

    config = timm.data.resolve_model_data_config(network)
    _, height, width = config["input_size"]
    first_filters = network.state_dict().get(f"{network.pretrained_cfg.get('first_conv')}.weight")
    channels = config["input_size"][0] if first_filters is None else first_filters.shape[1]
    crop = Crop(
        size=(height, width),
        resize=(math.floor(height / config["crop_pct"]), math.floor(width / config["crop_pct"])),
        mode=config["crop_mode"],
        interpolation=config["interpolation"],
        border=tuple(round(255 * channel) for channel in (config["mean"] * 3)[:3]),
        grey=channels == 1,
    )
    steps = image_preprocessing(crop, config["mean"], config["std"], settings)
    return ModelCard(name, revision, "image", labels, "logits", steps)


def timm_labels(network: Any) -> list[str] | None:
    from timm.data import ImageNetInfo, infer_imagenet_subset

    if names := network.pretrained_cfg.get("label_names"):
        return [str(name) for name in names]
    if subset := infer_imagenet_subset(network):
        classes = ImageNetInfo(subset)
        return [classes.index_to_description(index) for index in range(classes.num_classes())]
    return None


def _pretrained(name: str) -> Any:
    import timm

    return timm.create_model(name, pretrained=True).eval()


def _with_weights(name: str, path: Path) -> Any:
    import timm

    from rle_cli.models.checkpoints import count_classes, load_state, read_state

    state = read_state(path)
    skeleton = timm.create_model(name, num_classes=2)
    first_filters = state.get(f"{skeleton.pretrained_cfg.get('first_conv')}.weight")
    channels = 3 if first_filters is None else first_filters.shape[1]
    network = timm.create_model(name, num_classes=count_classes(skeleton, state, path), in_chans=channels)
    return load_state(network, state, path)


def _card_file(name: str, settings: Settings) -> Path:
    return cache_path("timm", [name, version("timm"), settings.image_size, settings.mean, settings.std])
