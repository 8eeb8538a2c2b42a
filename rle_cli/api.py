"""The Python interface: `rle_cli.explain` and `rle_cli.load`."""

import os
import sys
import uuid
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from pydantic import PrivateAttr

from rle_cli.config import read_config
from rle_cli.core import Array
from rle_cli.errors import InputError, UsageError
from rle_cli.inputs.finding import looks_like_file
from rle_cli.inputs.items import Input, sha256
from rle_cli.inputs.sources import Sources
from rle_cli.methods.registry import resolve
from rle_cli.models.loading import UNVERSIONED
from rle_cli.pipeline.explaining import explain_job
from rle_cli.pipeline.jobs import Job
from rle_cli.pipeline.saving import explain_and_save
from rle_cli.pipeline.worker import Worker
from rle_cli.results import manifest
from rle_cli.results.files import read_result
from rle_cli.results.record import Record
from rle_cli.results.result import Result
from rle_cli.results.store import Store
from rle_cli.results.wording import prediction_text
from rle_cli.schema import Schema
from rle_cli.settings import Modality, Settings, make_settings

_BATCH_OPTIONS = ("inputs", "shard", "scheduler", "dry_run", "json", "methods", "pair_checks")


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

    def _repr_png_(self) -> bytes:
        from rle_cli.render.pictures import draw_overlay

        return draw_overlay(self._result)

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
    values = read_config(Path(options.pop("config")))[0] if "config" in options else {}
    values = {key: value for key, value in values.items() if key not in ("inputs", "text")}
    if refused := [name for name in (*_BATCH_OPTIONS, "text") if name in options]:
        raise UsageError(f"{refused[0]} is an option of the command line only")
    background = options.pop("background") if _is_pandas(options.get("background")) else None
    is_named = model is None or isinstance(model, str | os.PathLike)
    values |= {key: value for key, value in options.items() if value is not None}
    values |= {"model": os.fspath(model)} if is_named and model is not None else {}
    if isinstance(values.get("labels"), os.PathLike):
        values["labels"] = os.fspath(values["labels"])
    settings = make_settings(values)
    if len(settings.target) > 1 or "," in settings.device:
        raise UsageError("explain takes one target and one device; call it once for each target")
    worker = Worker(settings, None if is_named else model)
    source = _read(input, settings, worker, background)
    loaded = worker.model(source.modality)
    job = Job(source, resolve(settings, source.modality, loaded.has_gradients), loaded.card)
    if "out" not in values:
        return _public(explain_job(job, loaded)[0], None)
    if loaded.card.revision == UNVERSIONED:
        # Nothing identifies a live function, so it must neither reuse nor replace a stored result.
        job = replace(job, card=replace(job.card, revision=f"{UNVERSIONED}-{uuid.uuid4().hex[:12]}"))
    with Store(settings.out) as store:
        result, done = explain_and_save(store, job, loaded)
        manifest.compact(store)
    return _public(result, done.folder)


def _public(result: Result, folder: Path | None) -> Explanation:
    explanation = Explanation(**dict(result.record))
    explanation._result, explanation._dir = result, folder
    return explanation


def _is_pandas(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame | pandas.Series)


def _read(given: Any, settings: Settings, worker: Worker, background: Any) -> Input:
    if isinstance(given, np.ndarray):
        if given.dtype != np.uint8 or given.ndim not in (2, 3):
            raise InputError(
                "an array should be a uint8 picture of shape (H, W) or (H, W, 3); pass a table row as a DataFrame"
            )
        given = Image.fromarray(given)
    if isinstance(given, Image.Image):
        _schema(worker, "image")
        upright = ImageOps.exif_transpose(given)
        return Input(
            "image", "image", sha256(repr(upright.size).encode() + upright.convert("RGBA").tobytes()), upright, False
        )
    if _is_pandas(given):
        from rle_cli.inputs.tables import read_background, read_table, row_items

        schema = _schema(worker, "tabular")
        table = read_table(given.to_frame().T.infer_objects() if given.ndim == 1 else given, settings, schema)
        items = row_items("table", table, read_background(background, settings, schema), schema, settings)
    elif isinstance(given, str | os.PathLike):
        is_path = not isinstance(given, str) or os.path.isfile(given) or looks_like_file(given)
        sources = Sources(settings.replace(**{"inputs" if is_path else "text": (os.fspath(given),)}), background)
        kinds = sources.modalities()[:1]
        items = sources.unusable(kinds) or sources.items(kinds[0], _schema(worker, kinds[0]), only=True)
    else:
        raise InputError(f"cannot explain a {type(given).__name__}; give a path, a text, a picture or a table row")
    if len(items) != 1:
        raise UsageError(f"explain takes one input and got {len(items)}; pick one row, or use `rle explain`")
    try:
        return items[0].read()
    except InputError as error:
        raise type(error)(f"{items[0].name}: {error}") from error


def _schema(worker: Worker, modality: Modality) -> Schema:
    card = worker.model(modality).card
    if card.modality != modality:
        raise UsageError(f"the model takes {card.modality} input, but the input is {modality}")
    return card.schema
