"""torchvision's classifiers, with their published weights or a user's."""

import torchvision

from rle_cli.errors import UsageError, did_you_mean
from rle_cli.models.base import ModelCard
from rle_cli.models.cache import file_revision
from rle_cli.models.checkpoints import count_classes, load_state, read_state
from rle_cli.models.crop import Crop
from rle_cli.models.image_model import ImageModel, image_preprocessing
from rle_cli.settings import Settings


def load_torchvision(name: str, settings: Settings) -> ImageModel:
    """`name` is an architecture, with the weights' tag if not the default: resnet50.IMAGENET1K_V1."""
    architecture, _, tag = name.partition(".")
    known = torchvision.models.list_models(torchvision.models)
    if architecture not in known:
        raise UsageError(f"torchvision has no classifier {architecture!r}.{did_you_mean(architecture, known)}")
    published = torchvision.models.get_model_weights(architecture).__members__
    weights = published.get(tag.upper() or "DEFAULT")
    if weights is None:
        raise UsageError(f"torchvision's {architecture} has the weights {', '.join(published)}, not {tag!r}")
    if path := settings.weights:
        state = read_state(path)
        classes = count_classes(torchvision.models.get_model(architecture), state, path)
        network = load_state(torchvision.models.get_model(architecture, num_classes=classes), state, path)
        revision, labels = file_revision(path), None
    else:
        network = torchvision.models.get_model(architecture, weights=weights, progress=False).eval()
        revision, labels = weights.url.rpartition("/")[2], list(weights.meta["categories"])
    steps = weights.transforms()
    side, scaled = steps.crop_size[0], steps.resize_size[0]
    crop = Crop((side, side), (scaled, scaled), "center", steps.interpolation.value)
    preprocessing = image_preprocessing(crop, steps.mean, steps.std, settings)
    card = ModelCard(f"torchvision:{architecture}.{weights.name}", revision, "image", labels, "logits", preprocessing)
    return ImageModel(card, lambda: network, settings)
