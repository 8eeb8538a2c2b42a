"""A network that rle runs itself, with one engine for each precision."""

import copy
import threading
from abc import abstractmethod
from typing import Any, Protocol, Self

from typing_extensions import override

from rle_cli.core import Advance, Array
from rle_cli.models.base import Model, ModelCard
from rle_cli.models.engines.devices import choose_device, has_bfloat16, has_openvino
from rle_cli.notices import Notice
from rle_cli.settings import LoadingOptions


class Engine(Protocol):
    """What runs a network."""

    name: str
    jobs_at_once: int

    def predict(self, inputs: Any, /, advance: Advance) -> Array:
        """(m, outputs) for m inputs."""


class NetworkModel(Model):
    """Computes in float32. Its copies for another precision or engine share the network and the open engines."""

    def __init__(self, card: ModelCard, settings: LoadingOptions) -> None:
        self.card = card
        self._settings = settings
        self.device, self._device_notices = choose_device(settings.device)
        self.notices = self._device_notices
        self._engines: dict[tuple[str, str], tuple[Engine, tuple[Notice, ...]]] = {}
        self._opening = threading.Lock()

    @abstractmethod
    def _open_engine(self) -> tuple[Engine, tuple[Notice, ...]]:
        """The engine for this precision, and what the user should know about that choice."""

    def _suits_conversion(self, inputs: Any) -> bool:
        """Whether these inputs have the sizes at which a conversion is checked."""
        return True

    @override
    def predict(self, inputs: Any, advance: Advance) -> Array:
        return self._engine().predict(inputs, advance)

    def for_input(self, original: Any, answer: str | None) -> Self:
        """An input's own size decides its engine, so that other inputs cannot."""
        if self._may_convert() and not self._suits_conversion(original):
            return self._in_torch()
        return self

    @override
    def reduced(self) -> Self | None:
        precision = self._settings.precision
        if precision == "auto" and has_bfloat16(self.device):
            precision = "bfloat16"
        if precision in ("auto", "float32"):
            return None
        reduced = copy.copy(self)
        reduced.precision = precision
        return reduced

    @override
    def for_gradients(self) -> Self:
        model = self._in_torch()
        model._settings = model._settings.replace(precision="float32")
        return model

    def _engine(self) -> Engine:
        key = (self._settings.engine, self.precision)
        with self._opening:
            if key not in self._engines:
                self._engines[key] = self._open_engine()
            engine, notices = self._engines[key]
            self.engine = engine.name
            self.jobs_at_once = engine.jobs_at_once
            self.notices = tuple(dict.fromkeys(self.notices + notices))
        return engine

    def _in_torch(self) -> Self:
        """The model as with --engine torch, to which a notice of a failed conversion does not apply."""
        model = copy.copy(self)
        model._settings = self._settings.replace(engine="torch")
        model.notices = tuple(note for note in self.notices if note.code != "engine" or note in self._device_notices)
        return model

    def _may_convert(self) -> bool:
        if self._settings.engine != "auto" or self.device != "cpu" or not has_openvino():
            return False
        return self.precision == "float32" or (self.precision == "bfloat16" and has_bfloat16("cpu"))
