"""A class's score against all the others, or a regression's output."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from rle_cli.core import Array, Prediction
from rle_cli.core.sections import NamedOutput
from rle_cli.core.values import same_value
from rle_cli.errors import UsageError, did_you_mean
from rle_cli.models.base import ModelCard
from rle_cli.models.reading import Reading
from rle_cli.settings import Settings
from rle_cli.targets.base import TARGETS, Target, TargetRequest
from rle_cli.targets.scales import differentiable_scores, probability_floor, target_scores

_LISTED = 12


class ClassScore(Target):
    specificity = 0

    @staticmethod
    def applies(card: ModelCard, settings: Settings) -> bool:
        return True

    def __init__(self, goal: TargetRequest, original: Any, seen: Array) -> None:
        model = goal.model
        reading = Reading.of(seen, model.card.scores or goal.settings.scores, model.card.labels)
        self._reading = reading
        self.scores, self.notices, by_class = reading.scores, reading.notices, reading.by_class(seen)
        self.scale = "raw" if self.scores == "raw" else goal.scale
        decided = model.decide(original)
        top = int(by_class[0].argmax()) if decided is None else decided
        default = self._default_target(goal, top, by_class[0])
        self._indices = [default if name is None else find_class(name, reading.labels) for name in goal.targets]
        self.top_class, *self.targets = (NamedOutput(index=k, label=reading.labels[k]) for k in (top, *self._indices))
        self._floor = probability_floor(by_class)
        self.predictions = self._predictions(by_class[:1])

    def _default_target(self, goal: TargetRequest, top: int, by_class: Array) -> int:
        return top if goal.model.card.default_target is None else goal.model.card.default_target

    def _predictions(self, by_class: Array) -> Array:
        return target_scores(by_class, self._indices, self.scores, "probability")[0]

    def _leads(self, outputs: Array, top: int, predictions: Array) -> Array:
        is_alone = self.scores == "multilabel" or len(self._reading.labels) == 1
        return predictions > 0.5 if is_alone else np.equal(self._indices, top)

    def answers(self, outputs: Array, decided: int | None) -> list[Prediction]:
        if self.scores == "raw" and len(self._reading.labels) == 1:
            return []
        by_class = self._reading.by_class(outputs)
        top, predictions = int(by_class.argmax()) if decided is None else decided, self._predictions(by_class)
        leads = self._leads(outputs, top, predictions).tolist()
        return [Prediction(p, top, self._reading.labels[top], lead) for p, lead in zip(predictions, leads, strict=True)]

    def __call__(self, outputs: Array) -> Array:
        return target_scores(self._reading.by_class(outputs), self._indices, self.scores, self.scale, self._floor)

    def differentiable(self, outputs: Any) -> Any:
        return differentiable_scores(self._reading.both_classes(outputs), self._indices, self.scores)


TARGETS.add("class", ClassScore)


def find_class(wanted: str | int, labels: Sequence[str], option: str = "--target") -> int:
    """A class by its label, by one of a label's comma-separated names, by its value, or else by its index."""
    if isinstance(wanted, int):
        return wanted
    folded = wanted.strip().casefold()
    matches = [i for i, label in enumerate(labels) if label == wanted] or [
        i for i, label in enumerate(labels) if folded in (label.casefold(), *label.casefold().split(", "))
    ]
    if not matches:  # 1 names the class "1.0", wherever that stands
        matches = [i for i, label in enumerate(labels) if same_value(wanted, label)]
    if len(matches) > 1:
        listed = "; ".join(f"{index} ({labels[index]})" for index in matches)
        raise UsageError(f"{option} {wanted!r} names several classes: {listed}. Give the index.")
    if matches:
        return matches[0]
    if folded.isdecimal() and int(folded) < len(labels):
        return int(folded)
    hint = _suggestions(wanted, labels)
    raise UsageError(f"{option} {wanted!r} is neither a label nor an index from 0 to {len(labels) - 1}.{hint}")


def _suggestions(wanted: str, labels: Sequence[str]) -> str:
    if len(labels) <= _LISTED:
        return f" The classes are: {', '.join(labels)}."
    names = list(dict.fromkeys(name for label in labels for name in label.split(", ")))
    # A whole word first: "cat" should offer "tiger cat", not "catamaran".
    for pattern in (rf"\b{re.escape(wanted.strip())}\b", re.escape(wanted.strip())):
        if holding := [name for name in names if re.search(pattern, name.replace("_", " "), re.IGNORECASE)]:
            more = f" and {len(holding) - _LISTED} more" * (len(holding) > _LISTED)
            return f" These labels contain it: {', '.join(map(repr, holding[:_LISTED]))}{more}."
    return did_you_mean(wanted, names)
