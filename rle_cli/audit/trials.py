"""One edit of one input, and what comes of it. Shapes use k for directions."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rle_cli.audit.cues import Cue, Donor
from rle_cli.core import Array
from rle_cli.results.findings import Intervention

FEWEST_TRIALS = 8  # with fewer, Student's t confirms only an effect that hardly varies
MOST_DONORS = 8


class Trial(NamedTuple):
    """A cue is taken out of an input, or with a donor put into it."""

    input: int
    cue: Cue
    donor: Donor | None = None
    direction: int | None = None  # for a cue that speaks for the class of whichever input it came from

    @property
    def edit(self) -> Intervention:
        """Which of the two it is."""
        return "remove" if self.donor is None else "insert"

    @property
    def calls(self) -> int:
        """At most how many model calls it takes."""
        has_control = self.donor is not None and self.donor.control is not None
        return len(self.cue.signs) if has_control else len(self.cue.signs) - 1


class Outcome(NamedTuple):
    """What a trial did in every direction."""

    trial: Trial
    effects: Array  # (k,) the score with the cue less the score without
    flips: Array  # (k,) whether the answer goes that way with the cue, and not without; a pair's, not with one alone
    answer_with: int
    answer_without: int


def removals(cue: Cue, numbers: Iterable[int]) -> list[Trial]:
    """Take the cue out of each of those inputs."""
    return [Trial(number, cue) for number in numbers]


def insertions(cue: Cue, numbers: Iterable[int], donors: Sequence[Donor]) -> list[Trial]:
    """Put it into each of them, with the donors taking turns."""
    if not donors:
        return []
    return [Trial(number, cue, donors[turn % len(donors)]) for turn, number in enumerate(numbers)]


def calls_of(trials: Iterable[Trial]) -> int:
    """At most how many model calls they take."""
    return sum(trial.calls for trial in trials)
