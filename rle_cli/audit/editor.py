"""What an audit needs of a kind of input: its features, and a way to take them out and put them in."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rle_cli.core import Array
from rle_cli.results.explanation import Explanation
from rle_cli.results.findings import FindingKind
from rle_cli.results.result import Result


@dataclass(frozen=True)
class Feature(ABC):
    """What is taken out of an input, or put into one, as a whole: a word, a column, or a place in a picture."""

    name: str

    @property
    @abstractmethod
    def kind(self) -> FindingKind:
        """What a finding calls it."""

    @property
    def members(self) -> tuple[str, ...]:
        """The names of what it is made of."""
        return (self.name,)

    def neighbours(self) -> list["Feature"]:
        """The features that become part of this one if they matter in the same inputs."""
        return []

    def joined(self, neighbours: Sequence["Feature"]) -> "Feature":
        """This feature together with some of its `neighbours`."""
        return self


Features = tuple[Feature, ...]  # one feature, or a pair


class Attribution(NamedTuple):
    """What one explanation gives to a feature, or to a pair of them."""

    features: Features
    effect: float
    error: float


class Editor(ABC):
    """Finds the features of one modality in explanations, and edits them in inputs.

    `parts` is always the modality's own `Parts` of one input. A *value* is what an input has of a feature, such as a
    column's cell or a place's pixels.
    """

    # Whether an input can lack a feature. If not, an input counts as having it only where it has a leading effect.
    can_be_absent = False
    leading_share = 0.0  # of the input's largest effect
    # False where one feature speaks for each class in turn, as a column does by its value.
    has_one_class = True
    # Whether inputs that have a feature may hold unrelated things there, as at a place.
    needs_agreeing_donors = False
    # Whether every input may really have each value of a feature, so that one answer which a value overturns counts.
    has_real_values = False

    @abstractmethod
    def attributions(self, result: Result) -> Iterator[Attribution]:
        """The effects of an explanation's features on its own target."""

    @abstractmethod
    def features_named(self, name: str, parts: Any) -> list[Features]:
        """Everything that a user may mean by a name. Raises UsageError if no input can have such a feature."""

    @abstractmethod
    def value(self, parts: Any, feature: Any) -> Any:
        """The input's value of a feature, or None if it lacks the feature."""

    def background_values(self, parts: Any, features: Sequence[Any]) -> list[tuple[Any, ...]]:
        """Values that span the range of the input's background, if it has one. Each tuple has one for each feature."""
        return []

    @abstractmethod
    def without(self, parts: Any, features: Sequence[Any]) -> Any:
        """The input with the features taken out."""

    @abstractmethod
    def with_values(self, parts: Any, values: Mapping[Any, Any], rng: np.random.Generator) -> Any:
        """The input with a value put in for each feature."""

    @abstractmethod
    def is_unchanged(self, edited: Any, parts: Any) -> bool:
        """Whether an edit left the input as it was."""

    @abstractmethod
    def batch(self, inputs: list[Any]) -> Any:
        """Edited inputs as the model takes them."""

    @abstractmethod
    def shown(self, edited: Any, parts: Any, features: Sequence[Any]) -> str | Array:
        """An edited input for the reader: a text, or an (H, W, 3) picture."""


def pair_attributions(explanation: Explanation, features: Sequence[Feature | None]) -> Iterator[Attribution]:
    """The pairs that an explanation shows in this very input, each once. `features` has each part's, if it is one."""
    seen = set()
    for interaction in explanation.pairs.interactions:
        if interaction.of != "parts" or len(interaction.members) != 2 or interaction.in_input is False:
            continue
        members = {features[part] for part in interaction.members}
        pair = tuple(sorted(filter(None, members), key=lambda feature: feature.name))
        if len(pair) == 2 and pair not in seen:
            seen.add(pair)
            yield Attribution(pair, interaction.value, interaction.stderr or 0)
