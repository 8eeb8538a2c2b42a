"""Networks that torch.export saved as .pt2 files."""

from pathlib import Path
from typing import Any

import torch
from torch.export.passes import move_to_device_pass

from rle_cli.errors import UsageError
from rle_cli.models.cache import file_revision
from rle_cli.models.engines.batching import is_out_of_memory
from rle_cli.models.engines.devices import choose_device
from rle_cli.models.engines.torch_engine import named_tensors
from rle_cli.models.image_model import ImageModel, undescribed_model
from rle_cli.models.image_steps import exported_crop
from rle_cli.notices import Notice
from rle_cli.settings import LoadingOptions

_TRAINING_ARGUMENT = 5  # of aten.batch_norm


def load_export(path: Path, settings: LoadingOptions) -> ImageModel:
    """The export's own example gives the size and the channels of its pictures."""
    program = torch.export.load(path)
    batch, *shape = _input_shape(program, path)
    for node in program.graph.nodes:
        if node.target == torch.ops.aten.batch_norm.default and node.args[_TRAINING_ARGUMENT]:
            raise UsageError(f"--model {path} was exported in training mode; call .eval() before exporting")
    # An export has the device of its example written into its graph.
    device, _ = choose_device(settings.device)
    network = move_to_device_pass(program, device).module()
    had_dropout = _switch_off_dropout(network)
    if batch:
        network = _FixedBatch(network, batch)
    model = undescribed_model(network, str(path), file_revision(path), exported_crop(shape, path, settings), settings)
    if had_dropout:
        message = "The model was exported in training mode; its dropout was switched off."
        model.notices += (Notice("preprocessing", message),)
    return model


def _input_shape(program: Any, path: Path) -> list[int | None]:
    """Batch, channels, height and width; None is any length."""
    names = program.graph_signature.user_inputs
    shapes = [node.meta["val"].shape for node in program.graph.nodes if node.name in names]
    if len(shapes) != 1 or len(shapes[0]) != 4:
        raise UsageError(
            f"--model {path} should take one (batch, channels, height, width) tensor; wrap any other export in a "
            "function"
        )
    return [length if isinstance(length, int) else None for length in shapes[0]]


def _switch_off_dropout(network: Any) -> bool:
    """Do to an exported graph what `.eval()` would have done, and say whether there was anything to do."""
    was_active = False
    for node in network.graph.nodes:
        if "dropout" not in str(node.target) or not hasattr(node.target, "_schema"):
            continue
        for position, argument in enumerate(node.target._schema.arguments[: len(node.args)]):
            # The second argument is the share that is dropped.
            if argument.name == "train" and node.args[position] and node.args[1]:
                node.update_arg(position, False)
                was_active = True
    network.recompile()
    return was_active


class _FixedBatch(torch.nn.Module):
    """Runs any number of pictures through an export that takes exactly `size`."""

    def __init__(self, network: Any, size: int) -> None:
        super().__init__()
        self.network = network
        self.size = size
        # A list, so that what is learnt here outlasts the restoring of attributes after each call.
        self._mapping_errors: list[str] = []

    def forward(self, pictures: Any) -> dict[str, Any]:
        """The export's outputs by name, for (m, channels, H, W) pictures."""
        count = pictures.shape[0]
        padding = pictures[:1].expand(-count % self.size, -1, -1, -1)
        padded = torch.cat([pictures, padding])
        if count > self.size and not self._mapping_errors:
            try:  # all the export's batches in one pass, or a card would get one small forward for each
                mapped = torch.vmap(self._outputs)(padded.unflatten(0, (-1, self.size)))
                return {name: output.flatten(0, 1)[:count] for name, output in mapped.items()}
            except RuntimeError as error:
                if is_out_of_memory(error):
                    raise
                self._mapping_errors.append(str(error))
        batches = [self._outputs(batch) for batch in padded.split(self.size)]
        return {name: torch.cat([outputs[name] for outputs in batches])[:count] for name in batches[0]}

    def _outputs(self, batch: Any) -> dict[str, Any]:
        outputs = named_tensors(self.network(batch))
        for name, output in outputs.items():
            if output.shape[:1] != (self.size,):  # an export for one picture may have squeezed the batch away
                outputs[name] = output[None]
        return outputs
