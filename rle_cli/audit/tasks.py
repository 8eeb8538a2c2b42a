"""The little of an audit that runs where the model is, which may be another process or machine."""

from typing import Any, NamedTuple

import numpy as np

from rle_cli.audit.editor import Editor
from rle_cli.audit.journal import Call
from rle_cli.core import ignore_progress
from rle_cli.errors import UsageError
from rle_cli.models.base import ModelCard
from rle_cli.models.source import UNVERSIONED
from rle_cli.runtime.jobs import Job
from rle_cli.runtime.model_failures import failing_the_input, refuse_non_finite
from rle_cli.runtime.worker import Worker


class View(NamedTuple):
    """One input as the model sees it."""

    content: Any
    is_cut_short: bool  # by the model's window
    is_regressor: bool  # whether the model's outputs are known to be amounts


class Request(NamedTuple):
    """Copies of one input for the model."""

    card: ModelCard
    untouched: Any  # a batch of that input alone
    batch: Any
    which: str  # what they are, for an error


def view(worker: Worker, asked: tuple[Job, Editor]) -> View:
    """Decode, crop or truncate an input. The model is not called."""
    job, editor = asked
    model = worker.model(job.example.modality)
    parts = job.cut(model)
    is_cut_short = any(notice.code == "window" for notice in parts.notices)
    return View(editor.content(parts), is_cut_short, model.is_regressor)


def within_window(worker: Worker, asked: tuple[str, Editor, list[Any]]) -> list[Any]:
    """What the model would see of each of some edited copies, for the model of that modality."""
    modality, editor, contents = asked
    return [editor.within_window(content, worker.model(modality)) for content in contents]


def predict(worker: Worker, request: Request) -> list[Call]:
    """Call the model. Whatever goes wrong fails this input alone."""
    loaded = worker.model(request.card.modality)
    if loaded.card.revision != UNVERSIONED and loaded.card.revision != request.card.revision:
        raise UsageError("the workers hold different revisions of the model; update their caches")
    model = loaded.for_input(request.untouched, None)
    with failing_the_input(request.which):
        outputs = model.predict(request.batch, ignore_progress)
        decided = model.decide_each(request.batch)
    model.finish()
    refuse_non_finite(outputs, request.which)
    classes = [None] * len(outputs) if decided is None else decided.tolist()
    return list(map(Call, np.asarray(outputs, dtype=float), classes))
