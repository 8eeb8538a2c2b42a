"""Running an image network on the CPU through OpenVINO, converted once and kept on disk."""

import contextlib
import os
import shutil
import tempfile
import warnings
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import openvino

from rle_cli.core import Advance, Array, ignore_progress
from rle_cli.errors import cause
from rle_cli.modalities.image.mosaic import Mosaic
from rle_cli.models.cache import cache_path

# Relative to the largest output. Float32 kernels differ by about 1e-6, reduced ones by 1e-2.
_AGREEMENT = 1e-3
_HINTS = {"float32": "f32", "bfloat16": "bf16"}


class NotConvertible(Exception):
    """The network has to run in torch; the message says why."""


class OpenVinoEngine:
    """One picture at a time on each core, which beats sharing a batch among the cores."""

    name = "openvino"

    def __init__(self, converted: Any, precision: str = "float32") -> None:
        core = openvino.Core()
        most_streams = core.get_property("CPU", "RANGE_FOR_STREAMS")[1]
        # Without the hint, OpenVINO silently drops to 16 bits on some processors.
        options = {"INFERENCE_PRECISION_HINT": _HINTS[precision], "NUM_STREAMS": min(most_streams, 32)}
        compiled = core.compile_model(converted, "CPU", options)
        # Twice the streams, so that the next picture is ready when a core comes free.
        self._queue = openvino.AsyncInferQueue(compiled, 2 * int(compiled.get_property("NUM_STREAMS")))
        self._queue.set_callback(_keep_output)
        self._outputs = compiled.output(0).shape[1]

    def predict(self, pictures: Mosaic | Array, advance: Advance) -> Array:
        outputs = np.full((len(pictures), self._outputs), np.nan, dtype=np.float32)
        try:
            for row in range(len(pictures)):
                self._queue.start_async({0: np.asarray(pictures[row : row + 1])}, outputs[row])
                advance(1)
        finally:
            self._queue.wait_all()
        return outputs


def _keep_output(request: Any, destination: Array) -> None:
    destination[:] = request.get_output_tensor(0).data[0]


def computes_in(precision: str) -> bool:
    if precision == "bfloat16":
        return "BF16" in openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    return precision == "float32"


def open_engine(key: Any | None, network: Callable[[], Any], picture: Array, precision: str) -> OpenVinoEngine:
    """The engine for the model that `key` identifies; None converts without the cache."""
    if key is None:
        return _convert(network(), picture, precision)[1]
    folder = cache_path("openvino", [key, picture.shape, version("openvino"), version("torch")])
    if (folder / "refused.txt").is_file():
        raise NotConvertible((folder / "refused.txt").read_text(encoding="utf-8"))
    if folder.is_dir():
        try:
            return OpenVinoEngine(folder / "model.xml", precision)
        except RuntimeError:  # a damaged cache is rebuilt
            shutil.rmtree(folder, ignore_errors=True)
    try:
        converted, engine = _convert(network(), picture, precision)
    except NotConvertible as refusal:
        reason = str(refusal)
        _keep(folder, lambda to: (to / "refused.txt").write_text(reason, encoding="utf-8"))
        raise
    _keep(folder, lambda to: openvino.save_model(converted, to / "model.xml", compress_to_fp16=False))
    # Saving changes the last digit of some outputs, and a first run should equal the later ones.
    return OpenVinoEngine(folder / "model.xml", precision) if (folder / "model.xml").is_file() else engine


def _convert(network: Any, picture: Array, precision: str) -> tuple[Any, OpenVinoEngine]:
    """The conversion is checked in float32, where a fault cannot pass for rounding."""
    import torch

    shifted = np.roll(picture, (len(picture) // 3, len(picture) // 2), axis=(0, 1))
    checks = np.stack([picture, shifted, picture[::-1, ::-1], 255 - picture])
    with torch.no_grad():
        expected = np.vstack([network(torch.tensor(check[None])).numpy() for check in checks])
    try:
        # torch prints the whole graph when an export fails.
        with (
            warnings.catch_warnings(action="ignore"),
            Path(os.devnull).open("w") as nowhere,
            contextlib.redirect_stderr(nowhere),
        ):
            exported = torch.export.export(network, (torch.tensor(checks[:1]),))
            converted = openvino.convert_model(exported, input=[checks[:1].shape])
        engine = OpenVinoEngine(converted)
        actual = engine.predict(checks, ignore_progress)
    except Exception as error:  # a converter can fail in any way, and torch is always left
        raise NotConvertible(f"it does not convert ({cause(error)[:100]})") from error
    if not np.abs(actual - expected).max() <= _AGREEMENT * np.abs(expected).max():
        raise NotConvertible("its converted outputs differ from torch's")
    return converted, engine if precision == "float32" else OpenVinoEngine(converted, precision)


def _keep(folder: Path, write: Callable[[Path], object]) -> None:
    """Fill the cache in one step. A read-only cache, or losing a race, only costs time."""
    with contextlib.suppress(OSError, RuntimeError):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            staged = Path(scratch, "entry")
            staged.mkdir()
            write(staged)
            staged.rename(folder)
