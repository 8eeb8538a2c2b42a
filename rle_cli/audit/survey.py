"""One model's explanations of many inputs, gathered by the features in them."""

import re
from collections import Counter, defaultdict
from functools import cached_property
from statistics import median
from typing import NamedTuple

from rle_cli.audit.editor import Attribution, Editor, Features
from rle_cli.core import digest
from rle_cli.core.sections import NamedOutput
from rle_cli.folders import natural_order
from rle_cli.results.result import Result
from rle_cli.settings import Scale, Scores

# As in reviews.csv#3, notes.txt:3, or the third picture of a Python list.
_NAME_WITH_POSITION = re.compile(r".*[#:]\d+", re.DOTALL)


class Direction(NamedTuple):
    """Toward a class (sign 1) or away from it (sign −1). For a regression, toward high or low outputs."""

    target: int
    sign: int


class ExplainedInput(NamedTuple):
    """What an audit keeps of an explanation."""

    name: str
    sha256: str  # of its content
    id: str | None
    label: str | None
    target: NamedOutput
    top_class: NamedOutput
    prediction: float
    output: float
    calls: int
    has_signal: bool
    is_random: bool  # whether the model's answers to it vary
    is_cut_short: bool  # by the model's window
    attributions: list[Attribution]  # of the features that it counts as having

    @property
    def identity(self) -> str:
        """What stays the same wherever it stands among the inputs: its name, or its content if the name would not."""
        return self.sha256 if _NAME_WITH_POSITION.fullmatch(self.name) else self.name


class Survey:
    """Inputs are known by their positions in `inputs`. Add them all before reading anything else."""

    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        self.inputs: list[ExplainedInput] = []
        self.scores: Scores = "logits"
        self.scale: Scale = "log-odds"

    def add(self, result: Result) -> None:
        """Take in one input's explanation."""
        explanation = result.explanation
        self.scores = explanation.provenance.model.scores
        self.scale = explanation.prediction.scale
        explained = ExplainedInput(
            name=explanation.input.name,
            sha256=explanation.input.sha256,
            id=explanation.input.id,
            label=explanation.input.label,
            target=explanation.target,
            top_class=explanation.prediction.top_class,
            prediction=explanation.prediction.value,
            output=explanation.prediction.output,
            calls=explanation.provenance.model_calls,
            has_signal=explanation.quality.signal,
            is_random=explanation.has_notice("random-model"),
            is_cut_short=explanation.has_notice("window"),
            attributions=self._present_features(result),
        )
        self.inputs.append(explained)

    def sort_by_identity(self) -> None:
        """Renumber the inputs, so that nothing depends on the order in which they came."""
        self.inputs.sort(key=lambda one: (natural_order(one.identity), one.id or "", one.label or "", one.name))

    def shuffled(self, seed: str) -> list[int]:
        """The inputs' numbers in a random order that depends on their identities alone."""
        copies = Counter[str]()
        keys = []
        for explained in self.inputs:
            key = f"{seed} {explained.identity}"
            if copies[explained.identity]:  # or else equal rows would all be drawn together
                key += f" {copies[explained.identity]}"
            copies[explained.identity] += 1
            keys.append(digest(key.encode()))
        return sorted(range(len(keys)), key=keys.__getitem__)

    def by_name(self) -> list[ExplainedInput]:
        """The inputs in the order in which a reader expects them."""
        return sorted(self.inputs, key=lambda one: natural_order(one.name))

    def names(self, numbers: list[int]) -> list[str]:
        """The names of those inputs, sorted."""
        return sorted((self.inputs[number].name for number in numbers), key=natural_order)

    @cached_property
    def occurrences(self) -> dict[Features, dict[int, Attribution]]:
        """For each feature or pair, its attribution in each input that has it."""
        found: dict[Features, dict[int, Attribution]] = defaultdict(dict)
        for number, explained in enumerate(self.inputs):
            for attribution in explained.attributions:
                found[attribution.features][number] = attribution
        return dict(found)

    @cached_property
    def is_regression(self) -> bool:
        """Whether the model gives a number and no choice among classes."""
        return self.scores == "raw" and len({one.top_class.index for one in self.inputs}) == 1

    @cached_property
    def directions(self) -> list[Direction]:
        """Which way each input's answer goes."""
        threshold = 0.5
        if self.is_regression:
            threshold = median(one.prediction for one in self.inputs)
        # A lone output is its own top class, however unlikely.
        has_one_output = {one.top_class.label for one in self.inputs} == {"output"}
        if self.is_regression or self.scores == "multilabel" or has_one_output:
            is_for = [one.prediction > threshold for one in self.inputs]
        else:
            is_for = [one.target == one.top_class for one in self.inputs]
        return [Direction(one.target.index, 1 if own else -1) for one, own in zip(self.inputs, is_for, strict=True)]

    def class_of(self, direction: Direction) -> tuple[str, int]:
        """The class that such inputs get, and the sign that turns an effect on their target into one on that class."""
        inputs = [one for one, own in zip(self.inputs, self.directions, strict=True) if own == direction]
        answers = {one.top_class.label for one in inputs}
        if direction.sign < 0 and len(answers) == 1 and inputs[0].top_class != inputs[0].target:
            return answers.pop(), -1
        return inputs[0].target.label, 1

    def _present_features(self, result: Result) -> list[Attribution]:
        attributions = list(self.editor.attributions(result))
        if not result.explanation.quality.signal:
            # Its effects are only noise. A text still has its words.
            return [one._replace(effect=0.0) for one in attributions if self.editor.can_be_absent]
        if self.editor.can_be_absent:
            return attributions
        largest = max((abs(one.effect) for one in attributions), default=0)
        return [one for one in attributions if abs(one.effect) > self.editor.leading_share * largest]
