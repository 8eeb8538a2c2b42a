"""timm models, by name, hub id or folder."""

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
from rle_cli.models.cache import CacheEntry, file_revision, hub_revision, model_files
from rle_cli.models.image_model import ImageModel
from rle_cli.models.image_steps import image_preprocessing, refuse_native_size
from rle_cli.models.source import Request, source
from rle_cli.settings import LoadingOptions

_WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")


class _TimmModel(ImageModel):
    takes_options = ImageModel.takes_options | {"weights", "revision"}


def _is_timm(request: Request) -> bool:
    if request.path:
        config = request.path / "config.json"
        return config.is_file() and b'"pretrained_cfg"' in config.read_bytes()
    if not request.is_name:
        return False
    if request.name.startswith(("timm/", "hf-hub:")):
        return True
    if re.search("[/:]", request.name):
        return False
    # A bare name that is meant for texts may be one of the hub's oldest, such as gpt2.
    return request.modality is not TEXT or _is_architecture(request.name)


def _is_architecture(name: str) -> bool:
    import timm

    return bool(timm.is_model(name))


@source(_is_timm)
def load(request: Request) -> ImageModel:
    """A folder, an architecture with --weights, or published weights."""
    settings = request.settings
    if request.path:
        return _from_folder(request.path, settings)
    name = request.name.removeprefix("timm/")
    if settings.weights:
        return _from_checkpoint(name, settings.weights, settings)
    return _recall(name, settings) or _from_hub(name, settings)


def _from_folder(folder: Path, settings: LoadingOptions) -> ImageModel:
    network = _pretrained(f"local-dir:{folder}", None, settings)
    card = timm_card(network, str(folder), file_revision(*model_files(folder)), timm_labels(network), settings)
    return ImageModel(card, lambda: network, settings)


def _from_checkpoint(name: str, path: Path, settings: LoadingOptions) -> ImageModel:
    import timm

    from rle_cli.models.sources.checkpoints import Checkpoint

    _check_name(name)
    checkpoint = Checkpoint.read(path)
    skeleton = timm.create_model(name, num_classes=2)
    network = timm.create_model(
        name,
        num_classes=checkpoint.count_classes(skeleton),
        in_chans=checkpoint.count_channels(_first_layer(skeleton)),
        **_size_options(skeleton.pretrained_cfg, settings),
    )
    checkpoint.load_into(network)
    card = checkpoint.described(timm_card(network, name, file_revision(path), None, settings))
    model = _TimmModel(card, lambda: network, settings)
    model.notices += checkpoint.notices(card, settings)
    return model


def _from_hub(name: str, settings: LoadingOptions) -> ImageModel:
    _check_name(name)
    network = _pretrained(name, settings.revision, settings)
    config = network.pretrained_cfg
    hub_id = config.get("hf_hub_id") or ""
    if name.startswith("hf-hub:"):
        hub_id = name.removeprefix("hf-hub:")
    repository, _, tag = hub_id.partition("@")
    commit = repository and hub_revision(repository, tag or settings.revision, *_WEIGHT_FILES)
    card = timm_card(network, repository or name, commit or config.get("url", ""), timm_labels(network), settings)
    _card_entry(name, settings).write_json(astuple(card)[:6])
    return _TimmModel(card, lambda: network, settings)


def _recall(name: str, settings: LoadingOptions) -> ImageModel | None:
    """A hub model that has run here before, without the seconds that importing timm takes."""
    fields = _card_entry(name, settings).read_json()
    if fields is None:
        return None
    card = ModelCard(*fields)
    if hub_revision(card.name, settings.revision, *_WEIGHT_FILES) != card.revision:
        return None
    # By its commit: if the hub has moved on, newer weights would run under the older name.
    return _TimmModel(card, lambda: _pretrained(name, card.revision, settings), settings)


def _card_entry(name: str, settings: LoadingOptions) -> CacheEntry:
    options = settings.model_dump(include={"revision", "image_size", "crop", "mean", "std"})
    return CacheEntry("timm", [name, version("timm"), options])


def _check_name(name: str) -> None:
    import timm

    if ":" not in name and not _is_architecture(name):
        raise UsageError(f"--model {name!r} is no timm model, hub id or file.{did_you_mean(name, timm.list_models())}")


def _pretrained(name: str, revision: str | None, settings: LoadingOptions) -> Any:
    import timm

    if name.startswith(("hf-hub:", "local-dir:")):
        pinned = f"{name.partition('@')[0]}@{revision}" if revision else name
        network = timm.create_model(pinned, pretrained=True)
        options = _size_options(network.pretrained_cfg, settings)
        if options:
            network = timm.create_model(pinned, pretrained=True, **options)
    else:
        config = timm.models.get_pretrained_cfg(name)
        published = config.to_dict() if config else {}
        options = _size_options(published, settings)
        if revision and published.get("hf_hub_id"):
            options["pretrained_cfg_overlay"] = {"hf_hub_id": f"{published['hf_hub_id']}@{revision}"}
        network = timm.create_model(name, pretrained=True, **options)
    if not network.num_classes:
        raise UsageError(f"--model {name} has no classifier head; choose a fine-tuned model")
    return network.eval()


def _size_options(config: dict[str, Any], settings: LoadingOptions) -> dict[str, Any]:
    """A transformer is built for one size of picture. Some take only a square's side."""
    if settings.image_size and config.get("fixed_input_size"):
        refuse_native_size(settings)
        return {"img_size": settings.image_size}
    return {}


def _first_layer(network: Any) -> str | None:
    """The name of the first convolution, or of one of them where the picture goes into several."""
    names = network.pretrained_cfg.get("first_conv")
    return names[0] if isinstance(names, tuple | list) else names


def timm_card(network: Any, name: str, revision: str, labels: list[str] | None, settings: LoadingOptions) -> ModelCard:
    """With the steps of timm's own evaluation transform."""
    import timm

    config = timm.data.resolve_model_data_config(network)
    channels, *shape = config["input_size"]
    # The config describes the published weights, and the network may have been built for other pictures.
    first_filters = network.state_dict().get(f"{_first_layer(network)}.weight")
    if first_filters is not None and first_filters.dim() == 4:
        channels = first_filters.shape[1]
    built_shape = _built_shape(network)
    if built_shape:
        refuse_native_size(settings)
    height, width = settings.image_shape or built_shape or shape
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


def _built_shape(network: Any) -> tuple[int, int] | None:
    """The one (height, width) that a ViT or a Swin accepts."""
    import timm

    embedding = getattr(network, "patch_embed", None)
    if isinstance(embedding, timm.layers.PatchEmbed) and embedding.strict_img_size:
        return embedding.img_size
    return None


def timm_labels(network: Any) -> list[str] | None:
    """The class names that the weights' config gives, or ImageNet's."""
    from timm.data import ImageNetInfo, infer_imagenet_subset

    names = network.pretrained_cfg.get("label_names")
    if names and isinstance(names, dict):  # by index, which JSON has turned into strings
        by_index = {str(index): name for index, name in names.items()}
        names = [by_index.get(str(index), index) for index in range(network.num_classes)]
    if names:
        return [str(name) for name in names]
    subset = infer_imagenet_subset(network)
    if not subset:
        return None
    classes = ImageNetInfo(subset)
    return [classes.index_to_description(index) for index in range(classes.num_classes())]
