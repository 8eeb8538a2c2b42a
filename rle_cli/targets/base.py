"""What an objective offers, and which one a job gets."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rle_cli.core import Array, Prediction
from rle_cli.core.sections import NamedOutput, Section
from rle_cli.models.base import Model, ModelCard
from rle_cli.notices import Notice
from rle_cli.registry import Registry
from rle_cli.settings import Scale, Scores, Settings

TARGETS: Registry[type["Target"]] = Registry(__package__, "class_score", "contrast", "answer")


@dataclass(frozen=True)
class TargetRequest:
    """What is asked about one input."""

    model: Model
    settings: Settings
    targets: Sequence[str | int | None]  # by label or index; None for the model's own answer
    scale: Scale  # the one that the method prefers


class Target(ABC):
    """Bound to one input: its targets are fixed once, and hold for every perturbed copy."""

    targets: list[NamedOutput]
    top_class: NamedOutput
    predictions: Array  # (targets,) on the untouched input
    scale: Scale
    scores: Scores
    against: NamedOutput | None = None
    notices: tuple[Notice, ...] = ()
    specificity = 1  # of the objectives that apply, the highest is taken

    @staticmethod
    @abstractmethod
    def applies(card: ModelCard, settings: Settings) -> bool: ...

    @abstractmethod
    def __init__(self, goal: TargetRequest, original: Any, seen: Array) -> None:
        """`original` is a batch of the untouched input. `seen` has its outputs first, then any of perturbed copies."""

    @abstractmethod
    def __call__(self, outputs: Array) -> Array:
        """(m, outputs) -> (m, targets) on `scale`."""

    def answers(self, outputs: Array, decided: int | None) -> list[Prediction]:
        """From (1, outputs) and the class by the model's own rule, if it has one: an answer for each target.
        None where there is no class that an edit could change."""
        return []

    def sections(self, position: int) -> list[Section]:
        """What a result keeps of the target at that position, beyond its index and its label."""
        return []

    def differentiable(self, outputs: Any) -> Any:
        """The same for torch tensors."""
        return self(outputs)


def target_for(goal: TargetRequest) -> type[Target]:
    applying = (kind for kind in TARGETS.values() if kind.applies(goal.model.card, goal.settings))
    return max(applying, key=lambda kind: kind.specificity)
