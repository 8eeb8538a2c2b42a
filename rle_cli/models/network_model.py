"""A network that rle runs itself, with one engine for each precision."""

import copy
import functools
import threading
from abc import abstractmethod
from typing import Any, Self

from rle_cli.core import Advance, Array
from rle_cli.models.base import Model, ModelCard
from rle_cli.models.engines.devices import choose_device, has_bfloat16
from rle_cli.settings import Settings


class NetworkModel(Model):
    """It computes in float32. Its `reduced` twin shares all else with it."""

    def __init__(self, card: ModelCard, settings: Settings) -> None:
        self.card, self._settings = card, settings
        self.device, self.notices = choose_device(settings.device)
        self._engines: dict[str, Any] = {}
        self._opening = threading.Lock()

    @abstractmethod
    def _open_engine(self, inputs: Any) -> Any:
        """For this precision. `inputs` are the first that it is asked about."""

    def predict(self, inputs: Any, advance: Advance) -> Array:
        with self._opening:
            if self.precision not in self._engines:
                self._engines[self.precision] = self._open_engine(inputs)
        engine = self._engines[self.precision]
        self.engine, self.jobs_at_once = engine.name, engine.jobs_at_once
        return engine.predict(self._for_engine(inputs), advance)

    def _for_engine(self, inputs: Any) -> Any:
        return inputs

    def reduced(self) -> Self | None:
        asked = self._settings.precision
        precision = ("bfloat16" if has_bfloat16(self.device) else "float32") if asked == "auto" else asked
        if precision == "float32":
            return None
        twin = copy.copy(self)
        twin.precision = precision
        return twin

    def for_gradients(self) -> Self:
        return self._in_torch

    @functools.cached_property
    def _in_torch(self) -> Self:
        twin = copy.copy(self)
        twin._settings, twin._engines = self._settings.replace(engine="torch", precision="float32"), {}
        twin.notices = tuple(note for note in self.notices if note.code != "engine")
        return twin

    def _may_convert(self) -> bool:
        is_computed = self.precision == "float32" or (self.precision == "bfloat16" and has_bfloat16("cpu"))
        return (self._settings.engine, self.device) == ("auto", "cpu") and is_computed
