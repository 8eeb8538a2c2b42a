"""--against: why this class rather than that one."""

from typing import Any

import numpy as np
from typing_extensions import override

from rle_cli.core import Array
from rle_cli.errors import UsageError
from rle_cli.models.base import Model
from rle_cli.settings import Settings
from rle_cli.targets.base import TARGETS, TargetRequest
from rle_cli.targets.class_score import ClassScore
from rle_cli.targets.naming import find_class


class Contrast(ClassScore):
    """log p(target) − log p(rival), which is the difference of their logits.

    For independent labels it is the difference of their log-odds, and for raw outputs their plain difference.
    """

    specificity = 2

    @staticmethod
    @override
    def applies(model: Model, settings: Settings) -> bool:
        return settings.against is not None

    def __init__(self, request: TargetRequest, original: Any, seen: Array) -> None:
        super().__init__(request, original, seen)
        request.refuse_scale("probability", "--against explains the log-odds of one class against another")
        self.scale = "raw" if self.output_kind == "raw" else "log-odds"
        self._rival = self._find_rival(request)
        self.against = self._named(self._rival)
        if self._rival in self._indices:
            raise UsageError(f"--against {self.against.label!r} is the target itself; name another class")

    @override
    def __call__(self, outputs: Array) -> Array:
        logits = self._reading.by_class(outputs)
        if self.output_kind == "probabilities":
            logits = np.log(logits.clip(self._floor))
        return self._difference(logits)

    @override
    def differentiable(self, outputs: Any) -> Any:
        logits = self._reading.both_classes(outputs)
        if self.output_kind == "probabilities":
            logits = logits.clip(self._floor).log()
        return self._difference(logits)

    @override
    def _default_index(self, request: TargetRequest, top: int, by_class: Array) -> int:
        """The top class, or the runner-up if the top class is the rival."""
        if top != self._find_rival(request):
            return top
        others = by_class.copy()
        others[top] = -np.inf
        return int(others.argmax())

    @override
    def leads(self, outputs: Array, decided: Array | None) -> Array:
        return self(outputs) > 0

    def _find_rival(self, request: TargetRequest) -> int:
        return find_class(str(request.settings.against), self._reading.labels, "--against")

    def _difference(self, logits: Any) -> Any:
        """(m, classes) -> (m, k), for arrays and tensors."""
        return logits[:, self._indices] - logits[:, [self._rival]]


TARGETS.add("contrast", Contrast)
