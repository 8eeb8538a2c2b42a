"""--against: why this class rather than that one."""

from typing import Any

import numpy as np

from rle_cli.core import Array
from rle_cli.core.sections import NamedOutput
from rle_cli.errors import UsageError
from rle_cli.models.base import ModelCard
from rle_cli.settings import Settings
from rle_cli.targets.base import TARGETS, TargetRequest
from rle_cli.targets.class_score import ClassScore, find_class


class Contrast(ClassScore):
    """log p(target) − log p(other), which is the difference of their logits. For independent labels it is
    the difference of their log-odds, and for raw outputs their plain difference."""

    specificity = 1

    @staticmethod
    def applies(card: ModelCard, settings: Settings) -> bool:
        return settings.against is not None

    def __init__(self, goal: TargetRequest, original: Any, seen: Array) -> None:
        super().__init__(goal, original, seen)
        self.scale = "raw" if self.scores == "raw" else "log-odds"
        self.against = NamedOutput(index=self._other, label=self._reading.labels[self._other])
        if self._other in self._indices:
            raise UsageError(f"--against {self.against.label!r} is the target itself; name another class")

    def _default_target(self, goal: TargetRequest, top: int, by_class: Array) -> int:
        """Where the other class is the model's answer, the runner-up."""
        self._other = find_class(str(goal.settings.against), self._reading.labels, "--against")
        return top if top != self._other else int(np.where(np.arange(len(by_class)) == top, -np.inf, by_class).argmax())

    def _leads(self, outputs: Array, top: int, predictions: Array) -> Array:
        return self(outputs)[0] > 0

    def __call__(self, outputs: Array) -> Array:
        by_class = self._reading.by_class(outputs)
        return self._difference(np.log(by_class.clip(self._floor)) if self.scores == "probabilities" else by_class)

    def differentiable(self, outputs: Any) -> Any:
        by_class = self._reading.both_classes(outputs)
        return self._difference(by_class.clip(self._floor).log() if self.scores == "probabilities" else by_class)

    def _difference(self, logits: Any) -> Any:
        return logits[:, self._indices] - logits[:, [self._other]]


TARGETS.add("contrast", Contrast)
