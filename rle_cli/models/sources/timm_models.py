"""timm models, by name, hub id or folder."""

import contextlib
import json
import math
import re
from dataclasses import astuple
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rle_cli.errors import UsageError, did_you_mean
from rle_cli.modalities.image.crop import Crop
from rle_cli.modalities.text import TEXT
from rle_cli.models.base import ModelCard
from rle_cli.models.cache import cache_path, file_revision, hub_revision, model_files
from rle_cli.models.image_model import ImageModel, checkpoint_notices, image_preprocessing
from rle_cli.models.source import Request, source
from rle_cli.settings import Settings

_WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")


class _TimmModel(ImageModel):
    takes_options = ImageModel.takes_options | {"weights", "revision"}


def _recall(name: str, settings: Settings) -> ImageModel | None:
    """A hub model that has run here before, without the seconds that importing timm takes."""
    if settings.weights:
        return None
    try:
        card = ModelCard(*json.loads(_card_file(name, settings).read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError):
        return None
    if hub_revision(card.name, settings.revision, *_WEIGHT_FILES) != card.revision:
        return None
    # By its commit: if the hub has moved on, newer weights would run under the older name.
    return _TimmModel(card, lambda: _pretrained(name, card.revision, settings), settings)


def _is_timm(request: Request) -> bool:
    if request.path:
        config = request.path / "config.json"
        return config.is_file() and b'"pretrained_cfg"' in config.read_bytes()
    # A bare name that is meant for texts may be one of the hub's oldest, such as gpt2.
    is_bare = not re.search("[/:]", request.name)
    is_timms = request.name.startswith(("timm/", "hf-hub:")) or (is_bare and request.modality is not TEXT)
    return request.is_name and (is_timms or (is_bare and _is_architecture(request.name)))


def _is_architecture(name: str) -> bool:
    import timm

    return bool(timm.is_model(name))


@source(_is_timm)
def load(request: Request) -> ImageModel:
    name, settings = request.name.removeprefix("timm/"), request.settings
    if request.path:
        model = _load(f"local-dir:{request.path}", settings)
        model.takes_options = ImageModel.takes_options
        return model
    return _recall(name, settings) or _load(name, settings)


def _load(name: str, settings: Settings) -> ImageModel:
    import timm

    if ":" not in name and not _is_architecture(name):
        raise UsageError(f"--model {name!r} is no timm model, hub id or file.{did_you_mean(name, timm.list_models())}")
    network = (
        _with_weights(name, settings.weights, settings)
        if settings.weights
        else _pretrained(name, settings.revision, settings)
    )
    if not network.num_classes:
        raise UsageError(f"--model {name} has no classifier head; choose a fine-tuned model")
    config = network.pretrained_cfg
    hub_id = name.removeprefix("hf-hub:") if name.startswith("hf-hub:") else config.get("hf_hub_id") or ""
    repository, _, tag = hub_id.partition("@")
    if settings.weights:
        card = timm_card(network, name, file_revision(settings.weights), None, settings)
    elif name.startswith("local-dir:"):
        folder = Path(name.removeprefix("local-dir:"))
        card = timm_card(network, str(folder), file_revision(*model_files(folder)), timm_labels(network), settings)
    else:
        revision = repository and hub_revision(repository, tag or settings.revision, *_WEIGHT_FILES)
        card = timm_card(network, repository or name, revision or config.get("url", ""), timm_labels(network), settings)
        with contextlib.suppress(OSError):  # a read-only cache only costs time
            _card_file(name, settings).parent.mkdir(parents=True, exist_ok=True)
            _card_file(name, settings).write_text(json.dumps(astuple(card)[:6]), encoding="utf-8")
    model = _TimmModel(card, lambda: network, settings)
    model.notices += checkpoint_notices(card, settings) if settings.weights else ()
    return model


def timm_card(network: Any, name: str, revision: str, labels: list[str] | None, settings: Settings) -> ModelCard:
    import timm

    config = timm.data.resolve_model_data_config(network)
    height, width = (settings.image_size or side for side in config["input_size"][1:])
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
        if isinstance(names, dict):  # by index, which JSON has turned into strings
            by_index = {str(index): name for index, name in names.items()}
            names = [by_index.get(str(index), index) for index in range(network.num_classes)]
        return [str(name) for name in names]
    if subset := infer_imagenet_subset(network):
        classes = ImageNetInfo(subset)
        return [classes.index_to_description(index) for index in range(classes.num_classes())]
    return None


def _pretrained(name: str, revision: str | None, settings: Settings) -> Any:
    import timm

    if name.startswith(("hf-hub:", "local-dir:")):
        name = f"{name.partition('@')[0]}@{revision}" if revision and name.startswith("hf-hub:") else name
        network = timm.create_model(name, pretrained=True)
        size = _size(network.pretrained_cfg, settings)
        return (timm.create_model(name, pretrained=True, **size) if size else network).eval()
    config = timm.models.get_pretrained_cfg(name)
    published = config.to_dict() if config else {}
    pinned = {"hf_hub_id": f"{published['hf_hub_id']}@{revision}"} if revision and published.get("hf_hub_id") else {}
    return timm.create_model(name, pretrained=True, pretrained_cfg_overlay=pinned, **_size(published, settings)).eval()


def _size(config: dict[str, Any], settings: Settings) -> dict[str, int]:
    """A transformer is built for one size of picture."""
    return {"img_size": settings.image_size} if settings.image_size and config.get("fixed_input_size") else {}


def _with_weights(name: str, path: Path, settings: Settings) -> Any:
    import timm

    from rle_cli.models.sources.checkpoints import count_classes, load_state, read_state

    state = read_state(path)
    skeleton = timm.create_model(name, num_classes=2)
    first_filters = state.get(f"{skeleton.pretrained_cfg.get('first_conv')}.weight")
    channels = 3 if first_filters is None else first_filters.shape[1]
    classes = count_classes(skeleton, state, path)
    network = timm.create_model(
        name, num_classes=classes, in_chans=channels, **_size(skeleton.pretrained_cfg, settings)
    )
    return load_state(network, state, path)


def _card_file(name: str, settings: Settings) -> Path:
    options = settings.model_dump(include={"revision", "image_size", "crop", "mean", "std"})
    return cache_path("timm", [name, version("timm"), options])
