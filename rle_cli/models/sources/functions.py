"""Models that are a Python function of one batch."""

import importlib.util
import inspect
import sys
from collections.abc import Callable
from typing import Any, get_args

import numpy as np

from rle_cli.core import Advance, Array, Schema
from rle_cli.errors import MisfitError, UsageError, cause, did_you_mean
from rle_cli.modalities.base import Feed
from rle_cli.models.base import Model, ModelCard
from rle_cli.models.cache import file_revision
from rle_cli.models.engines.batching import Batcher
from rle_cli.models.source import UNVERSIONED, Request, source
from rle_cli.settings import Scores, Settings


class FunctionModel(Model):
    def __init__(self, card: ModelCard, function: Callable[[Any], Any], feed: Feed, settings: Settings) -> None:
        self.card, self._function, self._feed = card, function, feed
        self._batcher = Batcher(settings.batch_size or feed.batch_size)

    def prepare(self, content: Any) -> Any:
        return self._feed.prepare(content)

    def predict(self, inputs: Any, advance: Advance) -> Array:
        outputs = self._batcher.run(self._call, inputs, advance)
        self.notices = tuple(dict.fromkeys(self.notices + self._feed.notices))
        if len({output.shape[1] for output in outputs}) > 1:
            raise MisfitError("the model returned a different number of classes from batch to batch")
        return np.concatenate(outputs)

    def _call(self, batch: Any) -> Array:
        count = len(batch)
        returned = self._feed.call(self._function, batch)
        if hasattr(returned, "detach"):
            returned = returned.detach().cpu().double().numpy()
        expected = f"it should return numbers of shape ({count}, classes) or ({count},)"
        try:
            output = np.array(returned, dtype=float)
        except (TypeError, ValueError) as error:
            raise MisfitError(f"the model returned {str(returned)[:60]!r}; {expected}") from error
        if output.ndim not in (1, 2) or len(output) != count or not output.size:
            raise MisfitError(f"the model returned shape {output.shape}; {expected}")
        return output.reshape(count, -1)


@source(lambda request: request.is_file(".py"))
def load_function(request: Request) -> Model:
    path, name = request.path, request.name.rpartition(":")[2]
    if path is None or request.name.endswith(".py"):
        raise UsageError(f"--model {request.name} needs the function's name: {request.name}:predict")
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
    return _wrap(function, f"{path}:{name}", revision, request)


@source(lambda request: callable(request.live), is_fallback=True)
def wrap_function(request: Request) -> Model:
    return _wrap(request.live, request.name, UNVERSIONED, request)


def _wrap(function: Any, name: str, revision: str, request: Request) -> Model:
    if request.modality is None:
        raise UsageError("the inputs are of several kinds; say which the function takes with --modality")
    feed = request.modality.feed(request.settings, Schema())
    labels = [str(label) for label in getattr(function, "labels", ())] or None
    scores = getattr(function, "scores", None)
    if scores not in (None, *get_args(Scores)):
        raise UsageError(f"{name}.scores should be one of {', '.join(get_args(Scores))}")
    card = ModelCard(name, revision, request.modality.name, labels, scores, feed.preprocessing)
    return FunctionModel(card, function, feed, request.settings)
