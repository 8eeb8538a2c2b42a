"""One model's explanations of many inputs, gathered by what occurs in them."""

from collections import defaultdict
from functools import cached_property
from statistics import median
from typing import NamedTuple

from rle_cli.analysis.audit.editor import Editor
from rle_cli.core import digest
from rle_cli.results.record import Target
from rle_cli.results.result import Result

Names = tuple[str, ...]


class Lean(NamedTuple):
    """Which way an input's answer goes: for an explained class, or against it. An amount is high or low."""

    target: int
    sign: int


class Explained(NamedTuple):
    name: str
    id: str | None
    label: str | None
    target: Target
    top_class: Target
    prediction: float
    calls: int


class Occurrence(NamedTuple):
    effect: float  # on the input's own target
    error: float


class Survey:
    """Inputs are known by their numbers, in the order in which they were added."""

    def __init__(self, editor: Editor) -> None:
        self.editor, self.inputs, self.scores = editor, list[Explained](), "logits"
        self.occurrences: dict[Names, dict[int, Occurrence]] = defaultdict(dict)

    def add(self, result: Result) -> None:
        record, sightings = result.record, list(self.editor.sightings(result))
        least = self.editor.leading_share * max((abs(one.effect) for one in sightings), default=0)
        for names, effect, error in sightings:
            if self.editor.can_be_absent or (record.signal and abs(effect) > least):
                self.occurrences[names][len(self.inputs)] = Occurrence(effect * record.signal, error)
        self.scores = record.model.scores
        self.inputs.append(
            Explained(
                record.input, record.id, record.label, record.target, record.top_class, record.prediction,
                record.model_calls,
            )
        )  # fmt: skip

    def shuffled(self, seed: str) -> list[int]:
        """The inputs' numbers in an order that depends on their names, not on when each was finished."""
        return sorted(range(len(self.inputs)), key=lambda number: digest(f"{seed} {self.inputs[number].name}".encode()))

    @cached_property
    def is_amount(self) -> bool:
        """Whether the model gives a number and no choice among classes."""
        return self.scores == "raw" and len({one.top_class.index for one in self.inputs}) == 1

    @cached_property
    def leans(self) -> list[Lean]:
        middle = median(one.prediction for one in self.inputs) if self.is_amount else 0.5
        by_level = self.is_amount or self.scores == "multilabel" or self._has_one_probability
        return [
            Lean(one.target.index, 1 if (one.prediction > middle if by_level else one.target == one.top_class) else -1)
            for one in self.inputs
        ]

    def class_of(self, lean: Lean) -> tuple[str, int]:
        """The class that such inputs get, and the sign that turns an effect on their target into one on that class."""
        own = [one for one, its in zip(self.inputs, self.leans, strict=True) if its == lean]
        answers = {one.top_class.label for one in own}
        is_for_another = lean.sign < 0 and len(answers) == 1 and own[0].top_class != own[0].target
        return (answers.pop(), -1) if is_for_another else (own[0].target.label, 1)

    @property
    def _has_one_probability(self) -> bool:
        """A lone output is its own top class, however unlikely."""
        return {one.top_class.label for one in self.inputs} == {"output"}
