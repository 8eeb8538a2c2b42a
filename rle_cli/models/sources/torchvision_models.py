"""torchvision's classifiers, with their published weights or a user's."""

from typing import Any

from rle_cli.errors import UsageError, did_you_mean
from rle_cli.modalities.image.crop import Crop
from rle_cli.models.base import ModelCard
from rle_cli.models.cache import file_revision
from rle_cli.models.image_model import ImageModel, checkpoint_notices, image_preprocessing
from rle_cli.models.source import Request, source
from rle_cli.notices import Notice
from rle_cli.settings import Settings

# These rescale their input inside the network, but only if they were built from the published weights.
_RESCALING = ("inception_v3", "googlenet")


class _TorchvisionModel(ImageModel):
    takes_options = ImageModel.takes_options | {"weights"}


@source(lambda request: request.is_name and request.name.startswith("torchvision:"))
def load(request: Request) -> ImageModel:
    """The name is an architecture, with the weights' tag if not the default: resnet50.IMAGENET1K_V1."""
    import torchvision

    from rle_cli.models.sources.checkpoints import count_classes, load_state, read_state

    settings = request.settings
    architecture, _, tag = request.name.removeprefix("torchvision:").partition(".")
    known = torchvision.models.list_models(torchvision.models)
    if architecture not in known:
        raise UsageError(f"torchvision has no classifier {architecture!r}.{did_you_mean(architecture, known)}")
    published = torchvision.models.get_model_weights(architecture).__members__
    from_scratch = tag.upper() == "NONE" and settings.weights is not None
    weights = published.get("DEFAULT" if from_scratch else tag.upper() or "DEFAULT")
    if weights is None:
        raise UsageError(f"torchvision's {architecture} has the weights {', '.join(published)}, not {tag!r}")
    if path := settings.weights:
        state = read_state(path)
        options = _build_options(architecture, state, from_scratch, settings)
        classes = count_classes(torchvision.models.get_model(architecture, **options), state, path)
        network = load_state(torchvision.models.get_model(architecture, num_classes=classes, **options), state, path)
        revision, labels = file_revision(path), None
    else:
        network = torchvision.models.get_model(architecture, weights=weights, progress=False).eval()
        revision, labels = weights.url.rpartition("/")[2], list(weights.meta["categories"])
    steps = weights.transforms()
    side, scaled = steps.crop_size[0], steps.resize_size[0]
    crop = Crop((side, side), (scaled, scaled), "center", steps.interpolation.value)
    preprocessing = image_preprocessing(crop, steps.mean, steps.std, settings)
    name = f"torchvision:{architecture}.{'NONE' if from_scratch else weights.name}"
    card = ModelCard(name, revision, "image", labels, "logits", preprocessing)
    model = _TorchvisionModel(card, lambda: network, settings)
    model.notices += checkpoint_notices(card, settings) if path else ()
    if path and architecture in _RESCALING and not tag:
        assumed = "The checkpoint was taken as fine-tuned from torchvision's weights, with transform_input."
        advice = f"If it was built with weights=None, give --model torchvision:{architecture}.NONE."
        model.notices += (Notice("preprocessing", f"{assumed} {advice}"),)
    return model


def _build_options(architecture: str, state: dict[str, Any], from_scratch: bool, settings: Settings) -> dict[str, Any]:
    if architecture in _RESCALING:
        # The auxiliary heads run only in training, and fine-tuning often drops them or leaves their old classes.
        for key in [key for key in state if key.lower().startswith("aux")]:
            del state[key]
        return {"aux_logits": False, "transform_input": not from_scratch, "init_weights": False}
    return {"image_size": settings.image_size} if architecture.startswith("vit_") and settings.image_size else {}
