"""Which model is loaded, and where it runs."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    TypeAdapter,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_serializer,
    field_validator,
)

from rle_cli import limits
from rle_cli.settings.option import (
    Count,
    OptionGroup,
    Strings,
    as_list,
    join_list,
    record_option,
    result_option,
    run_option,
    split_commas,
)
from rle_cli.settings.origins import EndpointFromConfig

Scores = Literal["logits", "probabilities", "multilabel", "raw"]
ImageSize = int | tuple[int, int] | Literal["native"]
Channels = Annotated[tuple[float, ...], BeforeValidator(split_commas)]

_SMALLEST_IMAGE_SIZE = 8
_SERVED = "--model openai:NAME"
_TORCH_IMAGES = "a timm, torchvision, .pt2 or .onnx model"


def _image_size(value: Any) -> ImageSize:
    """A square is always its side, so that it has one spelling in records and fingerprints."""
    if isinstance(value, str) and value.strip().lower() == "native":
        return "native"
    sides = re.split(r"\s*[xX×]\s*", value) if isinstance(value, str) else as_list(value)
    try:
        height, width = TypeAdapter(tuple[Count, Count]).validate_python([*sides, *sides] if len(sides) == 1 else sides)
    except ValidationError:
        raise ValueError("should be a whole number, a height and a width such as 256x128, or native") from None
    if min(height, width) < _SMALLEST_IMAGE_SIZE:
        raise ValueError(f"should be greater than or equal to {_SMALLEST_IMAGE_SIZE}")
    if max(height, width) > limits.IMAGE_SIZE:
        raise ValueError(f"should be less than or equal to {limits.IMAGE_SIZE}")
    return height if height == width else (height, width)


class ModelOptions(OptionGroup):
    """The model, its preprocessing, and what its outputs are."""

    model: str | None = record_option(
        None,
        "Model",
        "NAME",
        "A timm name, torchvision:NAME, a Hugging Face id or folder, a .pt2, .onnx or .joblib file, a boosted tree's "
        "own file, FILE.py:FUNCTION or openai:NAME. Default: resnet50 for images, DistilBERT SST-2 for text.",
        path="model",
    )
    revision: str | None = record_option(
        None, "Model", "REV", "A hub model's commit or tag.", models="a model from the Hugging Face hub"
    )
    endpoint: str | None = record_option(
        None, "Model", "URL", "An OpenAI-compatible server, such as http://localhost:8000/v1.", models=_SERVED
    )
    weights: Path | None = record_option(
        None,
        "Model",
        "FILE",
        "Your checkpoint for an architecture.",
        path="always",
        models="a timm or torchvision architecture",
    )
    labels: Strings = record_option(
        (), "Model", "FILE|A,B", "Class names in order: a file, or a list with commas.", path="if it exists"
    )
    scores: Scores | None = result_option(
        None, "Model", "KIND", "The outputs are logits, probabilities, multilabel or raw."
    )
    output: str | None = result_option(
        None,
        "Model",
        "NAME|INDEX",
        "Which of a network's several outputs holds the scores.",
        models="a .pt2 or .onnx model, or a torch module",
    )
    crop: Literal["model", "none"] = result_option(
        "model", "Model", "KIND", "model (default) crops as the model's own steps do; none resizes the whole picture."
    )
    image_size: Annotated[ImageSize, BeforeValidator(_image_size)] | None = result_option(
        None,
        "Model",
        "N|HxW|native",
        "The side of the model's picture, its height and width, or each file's own. Default: the weights', or 224.",
        models="an image model that has no processor of its own",
    )
    mean: Channels | None = result_option(
        None, "Model", "R,G,B", "Subtracted from pixels of 0 to 1.", models=_TORCH_IMAGES
    )
    std: Channels | None = result_option(None, "Model", "R,G,B", "What they are then divided by.", models=_TORCH_IMAGES)

    @field_serializer("image_size")
    def _image_size_as_typed(self, value: ImageSize | None) -> int | str | None:
        return f"{value[0]}x{value[1]}" if isinstance(value, tuple) else value

    @field_validator("endpoint", mode="wrap")
    @classmethod
    def _keep_origin(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        """Validation would make it a plain string, which is trusted with the key."""
        return value if isinstance(value, EndpointFromConfig) else validate(value)

    @field_validator("mean", "std")
    @classmethod
    def _check_channels(cls, value: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if value is not None and (len(value) not in (1, 3) or not all(0 <= v <= 1 for v in value)):
            raise ValueError("should be one or three numbers from 0 to 1")
        return value

    @field_validator("std")
    @classmethod
    def _check_divisor(cls, value: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if value and 0 in value:
            raise ValueError("should be above 0")
        return value

    @property
    def image_shape(self) -> tuple[int, int] | None:
        """--image-size as (height, width), if it is one for all pictures."""
        if self.image_size == "native":
            return None
        if isinstance(self.image_size, int):
            return self.image_size, self.image_size
        return self.image_size


class EngineOptions(OptionGroup):
    """How the model is run."""

    device: str = run_option(
        "auto", "Speed", "NAME", "cpu, cuda, mps, or several: cuda:0,cuda:1. Default: the fastest."
    )
    precision: Literal["auto", "float32", "bfloat16", "float16"] = result_option(
        "auto", "Speed", "TYPE", "For perturbed copies: auto (default), float32, bfloat16 or float16."
    )
    threads: Count | None = run_option(
        None, "Speed", "N", "For the model on a CPU. Default: every core.", ge=1, le=1024
    )
    batch_size: Count | None = record_option(
        None, "Speed", "N", "Default: by device, halved when memory runs out.", ge=1
    )
    engine: Literal["auto", "torch"] = record_option(
        "auto", "Speed", "NAME", "auto runs classifiers through OpenVINO on a CPU; torch never does."
    )
    concurrency: Count | None = run_option(
        None, "Speed", "N", "Requests to a server at once. Default: 4.", ge=1, le=256, models=_SERVED
    )
    timeout: float | None = run_option(
        None, "Speed", "SECONDS", "For one request to a server (default: 120), or one call of a function.", gt=0
    )

    _join_device = field_validator("device", mode="before")(join_list)

    @field_validator("device")
    @classmethod
    def _check_device(cls, value: str) -> str:
        devices = split_commas(value)
        if not all(re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", device) for device in devices):
            raise ValueError("should be auto, cpu, mps, cuda or cuda:N, or several with commas")
        return ",".join(devices)
