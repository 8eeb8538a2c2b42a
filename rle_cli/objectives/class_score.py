"""A class's score against all the others, or a regression's output."""

from collections.abc import Sequence
from typing import Any

from rle_cli.core import Array
from rle_cli.errors import UsageError, did_you_mean
from rle_cli.models.base import ModelCard
from rle_cli.objectives.base import OBJECTIVES, Goal, Objective
from rle_cli.objectives.scales import differentiable_scores, probability_floor, target_scores
from rle_cli.results.record import Target
from rle_cli.settings import Settings


class ClassScore(Objective):
    specificity = 0

    @staticmethod
    def applies(card: ModelCard, settings: Settings) -> bool:
        return True

    def __init__(self, goal: Goal, original: Any, seen: Array) -> None:
        model = goal.model
        self._reading = reading = model.read_outputs(seen)
        self.scores, self.notices, by_class = reading.scores, reading.notices, reading.by_class(seen)
        self.scale = "raw" if self.scores == "raw" else goal.scale
        decided = model.decide(original)
        top = int(by_class[0].argmax()) if decided is None else decided
        default = top if model.card.default_target is None else model.card.default_target
        self._indices = [default if name is None else find_class(name, reading.labels) for name in goal.targets]
        self.top_class, *self.targets = (Target(index=k, label=reading.labels[k]) for k in (top, *self._indices))
        self._floor = probability_floor(by_class)
        self.predictions = target_scores(by_class[:1], self._indices, self.scores, "probability")[0]

    def __call__(self, outputs: Array) -> Array:
        return target_scores(self._reading.by_class(outputs), self._indices, self.scores, self.scale, self._floor)

    def differentiable(self, outputs: Any) -> Any:
        return differentiable_scores(self._reading.both_classes(outputs), self._indices, self.scores)


OBJECTIVES.add("class", ClassScore)


def find_class(wanted: str | int, labels: Sequence[str]) -> int:
    """A class by its label, by one of a label's comma-separated names, or by its index."""
    if isinstance(wanted, int):
        return wanted
    folded = wanted.strip().casefold()
    matches = [i for i, label in enumerate(labels) if label == wanted] or [
        i for i, label in enumerate(labels) if folded in (label.casefold(), *label.casefold().split(", "))
    ]
    if len(matches) > 1:
        listed = "; ".join(f"{index} ({labels[index]})" for index in matches)
        raise UsageError(f"--target {wanted!r} names several classes: {listed}. Give the index.")
    if matches:
        return matches[0]
    if folded.isdecimal() and int(folded) < len(labels):
        return int(folded)
    names = [name for label in labels for name in label.split(", ")]
    hint = f" The classes are: {', '.join(labels)}." if len(labels) <= 12 else did_you_mean(wanted, names)
    raise UsageError(f"--target {wanted!r} is neither a label nor an index from 0 to {len(labels) - 1}.{hint}")
