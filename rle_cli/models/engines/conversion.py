"""Converting a torch network to OpenVINO once, checking it, and keeping it on disk."""

import contextlib
import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import openvino

from rle_cli.core import Array
from rle_cli.errors import cause, is_out_of_memory
from rle_cli.models.cache import CacheEntry
from rle_cli.models.engines.class_token import drop_unread_tokens
from rle_cli.models.engines.openvino_engine import OpenVinoEngine
from rle_cli.models.engines.torch_state import restoring

# Relative to the largest output. Float32 kernels differ by about 1e-6, and another kind of attention by 1e-3 or more.
_TOLERANCE = 1e-4
_REVISION = 2  # raised when a network would be converted to another graph
_MODEL_FILE = "model.xml"
_REFUSAL_FILE = "refused.txt"

Engine = TypeVar("Engine")


class NotConvertible(Exception):
    """The network has to run in torch; the message says why."""


@dataclass(frozen=True)
class Sample:
    """A network of one tensor, with batches to check it on. It is traced on the first.

    The batches must not come from the user's inputs, or the first of those would choose the engine for all.
    """

    network: Any
    inputs: list[Array]
    free_axes: tuple[int, ...] = ()  # those whose length varies


def open_engine(key: Any | None, sample: Callable[[], Sample], start: Callable[[Any], Engine]) -> Engine:
    """`start` of the converted model that `key` identifies; None converts without the cache."""
    if key is None:
        return start(_convert(sample()))
    entry = CacheEntry("openvino", [key, _REVISION, version("openvino"), version("torch")])
    if not entry.is_intact():
        converted = _convert_into(entry, sample)
        if not entry.is_intact():  # the cache cannot be written
            return start(converted)
    if (entry.folder / _REFUSAL_FILE).is_file():
        raise NotConvertible((entry.folder / _REFUSAL_FILE).read_text(encoding="utf-8"))
    # Saving changes the last digit of some outputs, so a first run also reads the file, and equals the later ones.
    return start(entry.folder / _MODEL_FILE)


def _convert_into(entry: CacheEntry, sample: Callable[[], Sample]) -> Any:
    """Convert, and store the model or the reason why there is none."""
    try:
        converted = _convert(sample())
    except NotConvertible as refusal:
        reason = str(refusal)
        if not is_out_of_memory(refusal.__cause__ or refusal):  # the next run may have more
            entry.write(lambda folder: (folder / _REFUSAL_FILE).write_text(reason, encoding="utf-8"))
        raise
    entry.write(lambda folder: openvino.save_model(converted, folder / _MODEL_FILE, compress_to_fp16=False))
    return converted


def _convert(sample: Sample) -> Any:
    """The conversion is checked in float32, where a fault cannot pass for rounding."""
    try:
        expected = np.vstack([_torch_outputs(sample.network, batch) for batch in sample.inputs])
        converted = _trace(sample)
        drop_unread_tokens(converted)
        engine = OpenVinoEngine(converted, threads=1)
        actual = np.vstack(list(engine.outputs(np.ascontiguousarray, sample.inputs)))
        agrees = np.abs(actual - expected).max() <= _TOLERANCE * np.abs(expected).max()
    except Exception as error:  # a converter can fail in any way, and torch is always left
        raise NotConvertible(f"it does not convert ({cause(error)[:100]})") from error
    if not agrees:
        raise NotConvertible("its converted outputs differ from torch's")
    return converted


def _torch_outputs(network: Any, batch: Array) -> Array:
    import torch

    with restoring(network), torch.no_grad():
        return network(torch.tensor(batch)).numpy()


def _trace(sample: Sample) -> Any:
    import torch

    example = torch.tensor(sample.inputs[0])
    dynamic_shapes = None
    if sample.free_axes:
        dynamic_shapes = (dict.fromkeys(sample.free_axes, torch.export.Dim.AUTO),)
    shape = [-1 if axis in sample.free_axes else length for axis, length in enumerate(example.shape)]
    with (
        restoring(sample.network),
        warnings.catch_warnings(action="ignore"),
        Path(os.devnull).open("w") as nowhere,
        contextlib.redirect_stderr(nowhere),  # torch prints the whole graph when an export fails
    ):
        with torch.no_grad():
            sample.network(example)  # a network may adapt itself to the example, but not while it is traced
        exported = torch.export.export(sample.network, (example,), dynamic_shapes=dynamic_shapes)
        return openvino.convert_model(exported, input=[shape])
