"""Converting a torch network to OpenVINO once, checking it, and keeping it on disk."""

import contextlib
import os
import shutil
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import openvino

from rle_cli.core import Array
from rle_cli.errors import cause
from rle_cli.models.cache import cache_path
from rle_cli.models.engines.openvino_engine import OpenVinoEngine

# Relative to the largest output. Float32 kernels differ by about 1e-6, reduced ones by 1e-2.
_AGREEMENT = 1e-3

Engine = TypeVar("Engine")


class NotConvertible(Exception):
    """The network has to run in torch; the message says why."""


@dataclass(frozen=True)
class Sample:
    """A network of one tensor, with inputs to check it on. It is traced on the first."""

    network: Any
    inputs: list[Array]
    free_axes: tuple[int, ...] = ()  # those whose length varies


def open_engine(key: Any | None, sample: Callable[[], Sample], start: Callable[[Any], Engine]) -> Engine:
    """`start` of the converted model that `key` identifies; None converts without the cache."""
    if key is None:
        return start(_convert(sample()))
    folder = cache_path("openvino", [key, version("openvino"), version("torch")])
    if (folder / "refused.txt").is_file():
        raise NotConvertible((folder / "refused.txt").read_text(encoding="utf-8"))
    if folder.is_dir():
        try:
            return start(folder / "model.xml")
        except RuntimeError:  # a damaged cache is rebuilt
            shutil.rmtree(folder, ignore_errors=True)
    try:
        converted = _convert(sample())
    except NotConvertible as refusal:
        reason = str(refusal)
        _keep(folder, lambda to: (to / "refused.txt").write_text(reason, encoding="utf-8"))
        raise
    _keep(folder, lambda to: openvino.save_model(converted, to / "model.xml", compress_to_fp16=False))
    # Saving changes the last digit of some outputs, and a first run should equal the later ones.
    converted = folder / "model.xml" if (folder / "model.xml").is_file() else converted
    return start(converted)


def _convert(sample: Sample) -> Any:
    """The conversion is checked in float32, where a fault cannot pass for rounding."""
    import torch

    first, free = torch.tensor(sample.inputs[0]), sample.free_axes
    with torch.no_grad():
        expected = np.vstack([sample.network(torch.tensor(one)).numpy() for one in sample.inputs])
    try:
        # torch prints the whole graph when an export fails.
        with (
            warnings.catch_warnings(action="ignore"),
            Path(os.devnull).open("w") as nowhere,
            contextlib.redirect_stderr(nowhere),
        ):
            varying = (dict.fromkeys(free, torch.export.Dim.AUTO),) if free else None
            exported = torch.export.export(sample.network, (first,), dynamic_shapes=varying)
            shape = [-1 if axis in free else length for axis, length in enumerate(first.shape)]
            converted = openvino.convert_model(exported, input=[shape])
        actual = np.vstack(list(OpenVinoEngine(converted, threads=1).outputs(np.ascontiguousarray, sample.inputs)))
        agrees = np.abs(actual - expected).max() <= _AGREEMENT * np.abs(expected).max()
    except Exception as error:  # a converter can fail in any way, and torch is always left
        raise NotConvertible(f"it does not convert ({cause(error)[:100]})") from error
    if not agrees:
        raise NotConvertible("its converted outputs differ from torch's")
    return converted


def _keep(folder: Path, write: Callable[[Path], object]) -> None:
    """Fill the cache in one step. A read-only cache, or losing a race, only costs time."""
    with contextlib.suppress(OSError, RuntimeError):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            staged = Path(scratch, "entry")
            staged.mkdir()
            write(staged)
            staged.rename(folder)
