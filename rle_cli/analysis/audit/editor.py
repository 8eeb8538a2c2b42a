"""What an audit needs of a kind of input."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from rle_cli.core import Array
from rle_cli.results.findings import FindingKind
from rle_cli.results.record import Record
from rle_cli.results.result import Result

# What is taken out or put in as one: a word, a column, or some patches.
Thing = tuple[str, ...]


class Sighting(NamedTuple):
    """One thing, or a pair of them, in one explanation."""

    names: tuple[str, ...]
    effect: float
    error: float


class Editor(ABC):
    kind: FindingKind
    # Whether an input can lack the thing. If not, the thing counts as there only where it has a leading effect.
    can_be_absent = False
    leading_share = 0.0  # of the input's largest effect
    has_one_class = True  # False where the same thing speaks for each class in turn, as a column does by its value
    # Whether inputs that have it may hold unrelated things, as at a place. Its donors must then agree to confirm it.
    holds_anything = False

    @abstractmethod
    def sightings(self, result: Result) -> Iterator[Sighting]:
        """With effects on the result's own target."""

    def beside(self, name: str) -> list[str]:
        """The names that may be one thing with this one."""
        return []

    @abstractmethod
    def piece(self, parts: Any, thing: Thing) -> Any:
        """What this input has of the thing, to be put into others."""

    @abstractmethod
    def without(self, parts: Any, things: Sequence[Thing]) -> Any:
        """The model's input with the things taken out."""

    @abstractmethod
    def with_pieces(self, parts: Any, pieces: Sequence[Any], rng: np.random.Generator) -> Any: ...

    @abstractmethod
    def batch(self, inputs: list[Any]) -> Any: ...

    @abstractmethod
    def shown(self, edited: Any, parts: Any, things: Sequence[Thing]) -> str | Array:
        """An edited input for the reader: a text or a picture."""


def pair_sightings(record: Record, names: Sequence[str | None]) -> Iterator[Sighting]:
    """The pairs that the record shows in this very input, each once. A part that has no name is in none."""
    found: dict[frozenset[str], Sighting] = {}
    for one in record.interactions:
        members = [name for part in one.members if one.of == "parts" and (name := names[part])]
        if len(one.members) == len({*members}) == 2 and one.in_input is not False:
            found.setdefault(frozenset(members), Sighting(tuple(sorted(members)), one.value, one.stderr or 0))
    yield from found.values()
