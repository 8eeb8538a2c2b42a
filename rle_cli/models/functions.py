"""Models that are a Python function of one batch."""

import importlib.util
import inspect
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import numpy as np

from rle_cli.core import Advance, Array
from rle_cli.errors import MisfitError, UsageError, cause, did_you_mean
from rle_cli.models.base import Model, ModelCard
from rle_cli.models.batching import Batcher
from rle_cli.models.cache import file_revision
from rle_cli.models.crop import Crop
from rle_cli.settings import Modality, Scores, Settings

_BATCH_SIZES = {"image": 16, "text": 128, "tabular": 20_000}


class FunctionModel(Model):
    def __init__(self, card: ModelCard, function: Callable[[Any], Any], settings: Settings) -> None:
        self.card, self._function = card, function
        self._batcher = Batcher(settings.batch_size or _BATCH_SIZES[card.modality])
        self._dates: list[str] = []
        if card.modality == "image":
            self.takes_options = frozenset({"image_size"})

    def prepare(self, content: Any) -> Any:
        return Crop(**self.card.preprocessing["crop"])(content) if self.card.modality == "image" else content

    def predict(self, inputs: Any, advance: Advance) -> Array:
        outputs = self._batcher.run(self._call, inputs, advance)
        if len({output.shape[1] for output in outputs}) > 1:
            raise MisfitError("the model returned a different number of classes from batch to batch")
        return np.concatenate(outputs)

    def _call(self, batch: Any) -> Array:
        if self.card.modality == "image":
            batch = np.array(batch)
        count = len(batch)
        returned = self._call_on_rows(batch) if self.card.modality == "tabular" else self._function(batch)
        if hasattr(returned, "detach"):
            returned = returned.detach().cpu().double()
        expected = f"it should return numbers of shape ({count}, classes) or ({count},)"
        try:
            output = np.array(returned, dtype=float)
        except (TypeError, ValueError) as error:
            raise MisfitError(f"the model returned {str(returned)[:60]!r}; {expected}") from error
        if output.ndim not in (1, 2) or len(output) != count or not output.size:
            raise MisfitError(f"the model returned shape {output.shape}; {expected}")
        return output.reshape(count, -1)

    def _call_on_rows(self, rows: Any) -> Any:
        """A model does not record that it wants dates. It shows it by failing on their text."""
        try:
            return self._function(self._with_dates(rows))
        except Exception:
            known = self.card.schema.columns
            dates = [name for k, name in enumerate(rows) if k not in known and _holds_dates(rows[name])]
            if self._dates or not dates:
                raise
        self._dates = dates
        try:
            returned = self._function(self._with_dates(rows))
        except Exception:
            self._dates = []
            raise
        self.notices += (f"The model failed on {', '.join(map(repr, dates))} as text, so it was given dates.",)
        return returned

    def _with_dates(self, rows: Any) -> Any:
        if not self._dates:
            return rows.copy() if isinstance(rows, list) else rows.reset_index(drop=True)
        import pandas as pd

        dates = {name: pd.to_datetime(rows[name], format="ISO8601") for name in self._dates if name in rows}
        return rows.assign(**dates).reset_index(drop=True)


def _holds_dates(cells: Any) -> bool:
    written = cells.dropna().astype(object)
    return len(written) > 0 and all(
        isinstance(cell, str) and re.match(r"\d{4}-\d\d-\d\d($|[ T])", cell) for cell in written
    )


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
    scores = getattr(function, "scores", None)
    if scores not in (None, *get_args(Scores)):
        raise UsageError(f"{name}.scores should be one of {', '.join(get_args(Scores))}")
    return FunctionModel(ModelCard(name, revision, modality, labels, scores, steps), function, settings)
