"""What checks are given: a way to send real edits of one input to the model, within the budget."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from rle_cli.core.arrays import Array
from rle_cli.core.checks import Prediction
from rle_cli.core.parts import Parts
from rle_cli.notices import Notice

NewWords = Mapping[int, str]  # by the part that each stands for


class Gap(NamedTuple):
    """A text with one word left out."""

    before: str
    after: str


class Proposal(NamedTuple):
    """A word for a gap."""

    word: str
    log_probability: float


class WordSource(Protocol):
    """A model that knows which words read naturally."""

    name: str

    def propose(self, gaps: Sequence[Gap], count: int) -> list[list[Proposal]]:
        """For each gap, at most `count` words, the likeliest first."""


@dataclass(frozen=True)
class Answers:
    """What the model said about m edits."""

    asked: Array  # (m,) False where the budget had no call left; the other fields then mean nothing
    scores: Array  # (m, targets)
    leads: Array  # (m, targets) whether the target is the model's answer

    def __getitem__(self, rows: slice) -> "Answers":
        return Answers(self.asked[rows], self.scores[rows], self.leads[rows])


class Editor(Protocol):
    """Each edit is sent once, in full precision. One that the method has sampled already is free."""

    parts: Parts
    n_targets: int  # the first so many of a game's targets get checks; the others are details of these

    @property
    def calls_left(self) -> int:
        """Of the whole budget."""

    @property
    def has_answer(self) -> bool:
        """Whether the model has an answer that an edit can change. A regressor has only a score."""

    def ask(self, layouts: Array, words: Sequence[NewWords] | None = None) -> Answers:
        """About (m, n) layouts in one batch, as far as the calls last. `words` has each one's replaced words."""

    def predictions(self, layout: Array, words: NewWords | None = None) -> list[Prediction]:
        """For each target, of an edit that has been asked. Empty if the target cannot put its score into words."""

    def replacer(self) -> WordSource | Notice | None:
        """Loads the replacer, if there is one. A notice says why it could not be loaded."""
