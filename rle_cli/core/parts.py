"""An input cut up, which can turn layouts into a model's inputs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic

import numpy as np

from rle_cli.core.arrays import Array, layouts_of
from rle_cli.core.checks import Check
from rle_cli.core.example import Content
from rle_cli.core.game import Canvas, Predict
from rle_cli.core.geometry import Geometry
from rle_cli.core.sections import EditedInput, Members, Section
from rle_cli.notices import Notice


class Parts(ABC, Generic[Content]):
    original: Content  # the input as the model sees it
    names: list[str]
    places: Array  # where each part lies in it
    geometry: Geometry
    references = 1  # how many references a layout may name
    notices: tuple[Notice, ...] = ()
    # Layouts sent at once: enough to fill a GPU, few enough that their outputs stay small.
    chunk = 2048
    is_one_piece = True  # whether the model takes `original` as it is, and all of it may be perturbed
    can_be_edited = True  # whether checks take out these very parts
    check_members: Members = "parts"  # what a check's indices point into

    @abstractmethod
    def build(self, layouts: Array) -> Any:
        """The model's inputs for (m, n) layouts."""

    @abstractmethod
    def keys(self, layouts: Array) -> Sequence[Hashable]:
        """One key a layout, equal where the model's inputs are equal."""

    def content_keys(self, contents: Sequence[Content]) -> Sequence[Hashable]:
        """The same for finished inputs, which other packages' methods make themselves."""
        return []

    def sections(self) -> list[Section]:
        """What a result keeps of the input."""
        return []

    def check_layout(self, present: Array) -> Array:
        """(1, n): the input as a user would leave it after taking out the other parts."""
        return layouts_of(present)[None]

    def edited_input(self, check: Check) -> EditedInput | None:
        """What a user needs, beside a check's members, to repeat it."""
        return None

    def tree_values(self, by_column: Callable[[Any, Any], Array]) -> Callable[[Array], Array] | None:
        """From a model's exact values for (row, background), a function of the references."""
        return None

    def canvas(
        self, ask: Callable[[Array, "Parts"], Array], score: Callable[[Any], Array], answer: Predict
    ) -> Canvas | None:
        """For an input that a method may also cut in its own way."""
        return None

    def trial_layouts(self, count: int, rng: np.random.Generator) -> Array:
        """Layouts that cost the model what a method's would."""
        return layouts_of(rng.random((count, len(self.names))) < 0.7)
