"""Models that are a Python function of one batch."""

import importlib.util
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from rle_cli.core import Advance, Array
from rle_cli.errors import UsageError, cause, did_you_mean
from rle_cli.models.base import Model, ModelCard
from rle_cli.models.batching import Batcher
from rle_cli.models.cache import file_revision
from rle_cli.models.crop import Crop
from rle_cli.settings import Modality, Settings

_BATCH_SIZES = {"image": 16, "text": 128, "tabular": 20_000}


class FunctionModel(Model):
    def __init__(self, card: ModelCard, function: Callable[[Any], Any], settings: Settings) -> None:
        self.card, self._function = card, function
        self._batcher = Batcher(settings.batch_size or _BATCH_SIZES[card.modality])

    def prepare(self, content: Any) -> Any:
        return Crop(**self.card.preprocessing["crop"])(content) if self.card.modality == "image" else content

    def predict(self, inputs: Any, advance: Advance) -> Array:
        outputs = self._batcher.run(self._call, inputs, advance)
        if len({output.shape[1] for output in outputs}) > 1:
            raise UsageError("the model returned a different number of classes from batch to batch")
        return np.concatenate(outputs)

    def _call(self, batch: Any) -> Array:
        if self.card.modality == "image":
            batch = np.array(batch)
        elif self.card.modality == "tabular":
            batch = batch.reset_index(drop=True)
        count = len(batch)
        returned = self._function(batch)
        if hasattr(returned, "detach"):
            returned = returned.detach().cpu().double()
        expected = f"it should return numbers of shape ({count}, classes) or ({count},)"
        try:
            output = np.array(returned, dtype=float)
        except (TypeError, ValueError) as error:
            raise UsageError(f"the model returned {str(returned)[:60]!r}; {expected}") from error
        if output.ndim not in (1, 2) or len(output) != count or not output.size:
            raise UsageError(f"the model returned shape {output.shape}; {expected}")
        return output.reshape(count, -1)


def load_function(path: Path, name: str, modality: Modality | None, settings: Settings) -> Model:
    revision = file_revision(path)
    spec = importlib.util.spec_from_file_location(f"rle_model_{revision[-12:]}", path)
    assert spec and spec.loader  # any path that ends in .py has them
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)  # so that the file can import its neighbours
    try:
        # Compiled here because Python's bytecode cache misses an edit made within the second.
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise UsageError(f"--model {path} failed on import: {cause(error)}") from error
    function = getattr(module, name, None)
    if not callable(function):
        defined = [key for key, value in vars(module).items() if inspect.isfunction(value)]
        raise UsageError(f"--model {path} has no function {name!r}.{did_you_mean(name, defined)}")
    return wrap_function(function, f"{path}:{name}", revision, modality, settings)


def wrap_function(function: Any, name: str, revision: str, modality: Modality | None, settings: Settings) -> Model:
    if modality is None:
        raise UsageError("the inputs are of several kinds; say which the function takes with --modality")
    side = settings.image_size or 224
    steps = {"crop": {"size": [side, side], "resize": [side, side]}} if modality == "image" else {}
    labels = [str(label) for label in getattr(function, "labels", ())] or None
    return FunctionModel(ModelCard(name, revision, modality, labels, None, steps), function, settings)
