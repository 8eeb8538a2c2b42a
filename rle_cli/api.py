"""The Python interface: `rle_cli.explain` and `rle_cli.load`."""

import os
import uuid
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import PrivateAttr

from rle_cli.config import read_config
from rle_cli.core import Array, Example, Schema
from rle_cli.errors import InputError, UsageError
from rle_cli.methods.registry import METHODS, resolve
from rle_cli.modalities.base import MODALITIES, Modality
from rle_cli.models.source import UNVERSIONED
from rle_cli.results import manifest
from rle_cli.results.files import read_result
from rle_cli.results.record import Record
from rle_cli.results.result import Result
from rle_cli.results.wording import prediction_text
from rle_cli.run.finding import looks_like_file
from rle_cli.run.inputs import Inputs
from rle_cli.run.jobs import Job
from rle_cli.run.runner import Runner
from rle_cli.settings import OPTIONS, make_settings


class Explanation(Record):
    """The record's keys as attributes. In a notebook it shows as its overlay."""

    _result: Result = PrivateAttr()
    _dir: Path | None = PrivateAttr(None)

    @property
    def dir(self) -> Path | None:
        """The folder that holds this result, if it is stored."""
        return self._dir

    @property
    def heatmap(self) -> Array | None:
        return self._result.heatmap

    @property
    def region_map(self) -> Array | None:
        """Each pixel's index in `regions`."""
        return self._result.regions

    def _repr_png_(self) -> bytes:
        from rle_cli.render.pictures import draw_picture

        return draw_picture(self._result, "overlay", "png")

    def __repr__(self) -> str:
        return f"<Explanation of {self.input!r} by {self.method}: {prediction_text(self)}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self.model_dump() == other.model_dump()


def load(dir: str | os.PathLike[str]) -> Explanation:
    """Read back one result's folder."""
    return _public(read_result(Path(dir)), Path(dir))


def explain(input: Any, model: Any = None, **options: Any) -> Explanation:
    """Explain one input for one target.

    `input` is a path, a text, a PIL image, a uint8 array, or one row of a DataFrame. `model` is
    what --model takes, a function of a batch, a torch module or a fitted estimator. The options
    are those of `rle explain`, and `background` may be a DataFrame. Nothing is written unless
    `out` is given.
    """
    if refused := [name for name in options if name in OPTIONS and "python" in OPTIONS[name].not_in]:
        raise UsageError(f"{refused[0]} is an option of the command line only")
    values = read_config(Path(options.pop("config")))[0] if "config" in options else {}
    values = {key: value for key, value in values.items() if key not in OPTIONS or "python" not in OPTIONS[key].not_in}
    background = options.pop("background") if _holder(options.get("background")) else None
    is_named = model is None or isinstance(model, str | os.PathLike)
    for key, value in (options | {"model": model if is_named else None}).items():
        values |= {} if value is None else {key: os.fspath(value) if isinstance(value, os.PathLike) else value}
    settings = make_settings(values, methods=METHODS)
    if len(settings.target) > 1 or "," in settings.device:
        raise UsageError("explain takes one target and one device; call it once for each target")
    runner = Runner(settings, live_model=None if is_named else model)
    example = _read(input, runner, background)
    card = runner.describe(MODALITIES[example.modality])
    if "out" not in values:
        job = Job(example, resolve(settings.replace(pictures=False), card), card)
        return _public(runner.complete(job, None)[0].result, None)
    if card.revision == UNVERSIONED:
        # Nothing identifies a live function, so it must neither reuse nor replace a stored result.
        card = replace(card, revision=f"{UNVERSIONED}-{uuid.uuid4().hex[:12]}")
    job = Job(example, resolve(settings, card), card)
    with manifest.kept_store(settings.out) as store:
        (done,) = runner.complete(job, store)
    return _public(done.result, done.folder)


def _public(result: Result, folder: Path | None) -> Explanation:
    explanation = Explanation(**dict(result.record))
    explanation._result, explanation._dir = result, folder
    return explanation


def _holder(given: object) -> Modality | None:
    return next((modality for modality in MODALITIES.values() if modality.holds(given)), None)


def _read(given: Any, runner: Runner, background: Any) -> Example:
    def schema(modality: Modality) -> Schema:
        card = runner.describe(modality)
        if card.modality != modality.name:
            raise UsageError(f"the model takes {card.modality} input, but the input is {modality.name}")
        return card.schema

    if modality := _holder(given):
        items = modality.items_of(given, runner.settings, schema(modality), background)
    elif isinstance(given, str | os.PathLike):
        is_path = not isinstance(given, str) or os.path.isfile(given) or looks_like_file(given)
        inputs = Inputs(runner.settings.replace(**{"inputs" if is_path else "text": (os.fspath(given),)}), background)
        kinds = inputs.modalities()[:1]
        items = inputs.unusable(kinds) or inputs.items(kinds[0], schema(kinds[0]), only=True)
    else:
        raise InputError(f"cannot explain a {type(given).__name__}; give a path, a text, a picture or a table row")
    if len(items) != 1:
        raise UsageError(f"explain takes one input and got {len(items)}; pick one row, or use `rle explain`")
    try:
        return items[0].read()
    except InputError as error:
        raise type(error)(f"{items[0].name}: {error}") from error
