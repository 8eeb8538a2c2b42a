"""Image classifiers in ONNX files, which OpenVINO reads by itself."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from PIL import Image

from rle_cli.core import Array
from rle_cli.errors import UsageError
from rle_cli.modalities.image.crop import Crop
from rle_cli.models.base import Model, ModelCard
from rle_cli.models.cache import file_revision, model_files
from rle_cli.models.engines.network_outputs import choose_output
from rle_cli.models.image_model import image_preprocessing, plain_notices
from rle_cli.models.network_model import NetworkModel
from rle_cli.models.source import Request, source
from rle_cli.settings import Settings


class OnnxModel(NetworkModel):
    takes_options = frozenset({"image_size", "mean", "std", "output"})

    def __init__(self, path: Path, settings: Settings) -> None:
        import openvino
        from openvino import opset13 as ops

        graph = openvino.Core().read_model(path)
        sides = [
            [side.get_length() if side.is_static else None for side in port.partial_shape] for port in graph.inputs
        ]
        if len(sides) != 1 or len(sides[0]) != 4:
            raise UsageError(f"--model {path} should take one batch of pictures; wrap any other in a function")
        batch, *shape = sides[0]
        channels_last = shape[0] not in (1, 3) and shape[2] in (1, 3)  # as TensorFlow exports it
        channels, height, width = (shape[2], *shape[:2]) if channels_last else shape
        size = (height or 224, width or 224)
        steps = image_preprocessing(Crop(size, size, grey=channels == 1), [0.0], [1.0], settings)
        if (height and width) and tuple(steps["crop"]["size"]) != size:
            raise UsageError(f"--model {path} takes only {width}×{height} pictures; leave out --image-size")
        self._crop = Crop(**steps["crop"])
        card = ModelCard(str(path), file_revision(*model_files(path)), "image", preprocessing=steps)
        super().__init__(card, settings.replace(device="cpu", engine="auto"))
        self.notices += plain_notices(settings) if graph.input().element_type.is_real() else ()
        pixels = ops.parameter([1, *self._crop.size, 3], np.uint8)
        graph.input().replace(_fed(pixels, graph.input().element_type, steps, batch or 1, channels_last))
        graph = openvino.Model(graph.get_results(), [pixels])
        outputs = {port.any_name: port.node.input_value(0) for port in graph.outputs}
        shapes = {name: list(port.partial_shape.get_max_shape())[1:] for name, port in outputs.items()}
        name, notices = choose_output(shapes, settings.output)
        self.notices += notices
        scores = ops.reshape(ops.convert(outputs[name], np.float32), np.array([batch or 1, -1]), False)
        self._graph = openvino.Model([scores], [pixels])

    def prepare(self, content: Image.Image) -> Array:
        return self._crop(content)

    def reduced(self) -> Self | None:
        twin = super().reduced()
        return twin if twin and twin._may_convert() else None

    def _open_engine(self, inputs: Any) -> Any:
        from rle_cli.models.engines.openvino_engine import OpenVinoPictures

        return OpenVinoPictures(self._graph, self.precision, self._settings.threads)


@source(lambda request: request.is_file(".onnx"))
def load(request: Request) -> Model:
    return OnnxModel(Path(request.name).expanduser(), request.settings)


def _fed(pixels: Any, element_type: Any, steps: dict[str, Any], batch: int, channels_last: bool) -> Any:
    """The graph's own input, made from one (1, H, W, 3) picture of bytes."""
    from openvino import opset13 as ops

    planes = ops.gather(ops.convert(pixels, np.float32), np.arange(len(steps["mean"])), np.array(3))
    if element_type.is_real():  # a graph that takes bytes normalises them itself
        mean, std = (255 * np.array(steps[key], dtype=np.float32) for key in ("mean", "std"))
        planes = ops.divide(ops.subtract(planes, mean), std)
    planes = planes if channels_last else ops.transpose(planes, np.array([0, 3, 1, 2]))
    return ops.convert(ops.tile(planes, np.array([batch, 1, 1, 1])), element_type).output(0)
