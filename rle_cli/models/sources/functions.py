"""Models that are a Python function of one batch."""

import copy
import functools
from collections.abc import Callable
from typing import Any, Self, get_args

import numpy as np
from typing_extensions import override

from rle_cli.core import Advance, Array, Schema
from rle_cli.errors import MisfitError, UsageError
from rle_cli.modalities.base import Feed
from rle_cli.models.base import Model, ModelCard
from rle_cli.models.cache import file_revision
from rle_cli.models.engines.batching import Batcher
from rle_cli.models.function_file import FunctionFile, as_outputs
from rle_cli.models.source import UNVERSIONED, Request, source
from rle_cli.settings import LoadingOptions, Scores


class FunctionModel(Model):
    """Calls a function on batches, in the form that the modality's `Feed` gives them."""

    is_fully_identified = False  # a function can load weights and modules that rle never sees

    def __init__(self, card: ModelCard, function: Callable[[Any], Any], feed: Feed, settings: LoadingOptions) -> None:
        self.card = card
        self._function = function
        self._feed = feed
        self.assumes_size = feed.assumes_size
        self._batch_size = settings.batch_size
        # One for each size that batches start at. It remembers how far they had to shrink.
        self._batchers = functools.cache(Batcher)
        self._batcher = self._batchers(settings.batch_size or feed.batch_size)

    @override
    def prepare(self, content: Any) -> Any:
        return self._feed.prepare(content)

    def for_input(self, original: Any, answer: str | None) -> Self:
        """A copy, so that what the feed learns from one input does not reach the next."""
        model = copy.copy(self)
        model._feed = copy.copy(self._feed)
        model._batcher = self._batchers(self._batch_size or self._feed.batch_size_for(original))
        return model

    @override
    def predict(self, inputs: Any, advance: Advance) -> Array:
        outputs = self._batcher.run(self._call, inputs, advance)
        self.notices = tuple(dict.fromkeys(self.notices + self._feed.notices))
        if len({output.shape[1] for output in outputs}) > 1:
            raise MisfitError("the model returned a different number of classes from batch to batch")
        return np.concatenate(outputs)

    def _call(self, batch: Any) -> Array:
        count = len(batch)  # before the function can change the batch
        return as_outputs(self._feed.call(self._function, batch), count)


@source(lambda request: request.is_file(".py"))
def load_function(request: Request) -> Model:
    """`--model FILE.py:FUNCTION`"""
    path = request.path
    if path is None or request.name.endswith(".py"):
        raise UsageError(f"--model {request.name} needs the function's name: {request.name}:predict")
    name = request.name.rpartition(":")[2]
    function = FunctionFile(path, name, request.settings.timeout)
    return _wrap(function, function, f"{path}:{name}", file_revision(path), request)


@source(lambda request: callable(request.live), is_fallback=True)
def wrap_function(request: Request) -> Model:
    """A function that a Python caller passes. It runs in the caller's process."""

    def on_a_copy(batch: Any) -> Any:
        return request.live(copy.deepcopy(batch))  # it may change what it is given

    return _wrap(on_a_copy, request.live, request.name, UNVERSIONED, request)


def _wrap(function: Callable[[Any], Any], declared: Any, name: str, revision: str, request: Request) -> Model:
    """`declared` may have the attributes `labels` and `scores`."""
    if request.modality is None:
        raise UsageError("the inputs are of several kinds; say which the function takes with --modality")
    feed = request.modality.feed(request.settings, Schema())
    labels = [str(label) for label in getattr(declared, "labels", ())] or None
    scores = getattr(declared, "scores", None)
    if scores not in (None, *get_args(Scores)):
        raise UsageError(f"{name}.scores should be one of {', '.join(get_args(Scores))}")
    card = ModelCard(name, revision, request.modality.name, labels, scores, feed.preprocessing)
    return FunctionModel(card, function, feed, request.settings)
