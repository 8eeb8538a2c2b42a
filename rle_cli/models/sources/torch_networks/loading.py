"""Finding out what a bare network takes and returns."""

from pathlib import Path
from typing import Any

import torch
from torch.export.passes import move_to_device_pass

from rle_cli.errors import UsageError
from rle_cli.modalities.image import IMAGE
from rle_cli.modalities.image.crop import Crop
from rle_cli.models.base import Model, ModelCard
from rle_cli.models.cache import file_revision
from rle_cli.models.engines.batching import is_out_of_memory
from rle_cli.models.engines.devices import choose_device
from rle_cli.models.engines.torch_engine import named_tensors
from rle_cli.models.image_model import ImageModel, image_preprocessing, plain_notices
from rle_cli.models.source import Request
from rle_cli.models.sources.timm_models import timm_card, timm_labels
from rle_cli.models.sources.torch_networks.live import own_copy
from rle_cli.notices import Notice
from rle_cli.settings import Settings


class _FixedBatch(torch.nn.Module):
    """Runs any number of pictures through an export that takes exactly `size`."""

    def __init__(self, network: Any, size: int) -> None:
        super().__init__()
        self.network, self.size, self._can_map = network, size, True

    def forward(self, pictures: Any) -> Any:
        count = pictures.shape[0]
        filled = torch.cat([pictures, pictures[:1].expand(-count % self.size, -1, -1, -1)])
        if count > self.size and self._can_map:
            try:  # all the export's batches in one pass, or a card would get one small forward for each
                mapped = torch.vmap(self._outputs)(filled.unflatten(0, (-1, self.size)))
                return {name: output.flatten(0, 1)[:count] for name, output in mapped.items()}
            except RuntimeError as error:
                if is_out_of_memory(error):
                    raise
                self._can_map = False
        outputs = [self._outputs(batch) for batch in filled.split(self.size)]
        return {name: torch.cat([own[name] for own in outputs])[:count] for name in outputs[0]}

    def _outputs(self, batch: Any) -> dict[str, Any]:
        """An export for one picture may have squeezed the batch away."""
        outputs = named_tensors(self.network(batch))
        return {name: own if own.shape[:1] == (self.size,) else own[None] for name, own in outputs.items()}


def load_export(path: Path, settings: Settings) -> ImageModel:
    program = torch.export.load(path)
    names = program.graph_signature.user_inputs
    shapes = [node.meta["val"].shape for node in program.graph.nodes if node.name in names]
    if len(shapes) != 1 or len(shapes[0]) != 4:
        raise UsageError(
            f"--model {path} should take one (batch, channels, height, width) tensor; wrap any other export in a "
            "function"
        )
    batch, channels, height, width = (size if isinstance(size, int) else None for size in shapes[0])
    if any(node.target == torch.ops.aten.batch_norm.default and node.args[5] for node in program.graph.nodes):
        raise UsageError(f"--model {path} was exported in training mode; call .eval() before exporting")
    # An export has the device of its example written into its graph.
    network = move_to_device_pass(program, choose_device(settings.device)[0]).module()
    switched_off = Notice("preprocessing", "The model was exported in training mode; its dropout was switched off.")
    notices = (switched_off,) if _end_dropout(network) else ()
    size = (height or 224, width or 224)
    crop = Crop(size, size, grey=channels == 1)
    model = _plain(_FixedBatch(network, batch) if batch else network, str(path), file_revision(path), crop, settings)
    model.notices += notices
    return model


def _end_dropout(network: Any) -> bool:
    """Do to an exported graph what `.eval()` would have done, and say whether there was anything to do."""
    active = [
        (node, position)
        for node in network.graph.nodes
        if "dropout" in str(node.target) and hasattr(node.target, "_schema")
        for position, argument in enumerate(node.target._schema.arguments[: len(node.args)])
        if argument.name == "train" and node.args[position] and node.args[1]
    ]
    for node, position in active:
        node.update_arg(position, False)
    network.recompile()
    return bool(active)


def wrap_module(request: Request) -> Model:
    module, settings = request.live, request.settings
    name, (network, revision) = type(module).__name__, own_copy(module)
    if source := getattr(module, "name_or_path", None):
        from rle_cli.models.sources.huggingface.classifiers import wrap_transformer
        from rle_cli.models.sources.huggingface.hub import Files

        return wrap_transformer(network, source, revision, settings, Files(source), is_live=True)
    if request.modality is not IMAGE:
        raise UsageError("a torch module is given pictures; for other input, pass a function that calls it")
    if hasattr(module, "pretrained_cfg"):
        card = timm_card(network, name, revision, timm_labels(network), settings)
        return ImageModel(card, lambda: network, settings, cacheable=False)
    first = next((layer for layer in network.modules() if isinstance(layer, torch.nn.Conv2d)), None)
    crop = Crop((224, 224), (224, 224), grey=first is not None and first.in_channels == 1)
    return _plain(network, name, revision, crop, settings, cacheable=False)


def _plain(
    network: Any, name: str, revision: str, crop: Crop, settings: Settings, cacheable: bool = True
) -> ImageModel:
    card = ModelCard(name, revision, "image", preprocessing=image_preprocessing(crop, [0.0], [1.0], settings))
    model = ImageModel(card, lambda: network, settings, cacheable=cacheable)
    model.notices += plain_notices(settings) + model.output_notices()
    return model
