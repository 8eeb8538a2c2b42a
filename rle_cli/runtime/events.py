"""What a run tells whoever is watching it."""

from dataclasses import dataclass
from pathlib import Path

from rle_cli.errors import InputError, UsageError
from rle_cli.results.explanation import Explanation
from rle_cli.results.result import Result


@dataclass(frozen=True)
class Done:
    """One target's result for an input."""

    result: Result
    folder: Path  # where it is stored, if the run stores results
    reused: bool
    was_stale: bool = False  # whether it replaces a result that the model no longer agreed with

    @property
    def explanation(self) -> Explanation:
        """The result without its arrays."""
        return self.result.explanation


@dataclass(frozen=True)
class Failed:
    """An input that could not be explained. One that could not even be read has no method."""

    input: str
    error: str
    method: str | None = None
    misfit: bool = False  # whether the options or the model did not suit this input
    id: str | None = None  # from --id-column

    @classmethod
    def of(cls, name: str, error: InputError, method: str | None = None, id: str | None = None) -> "Failed":
        """For the input of this name, from the error that it raised."""
        return cls(name, str(error), method, isinstance(error, UsageError), id)


Outcome = list[Done] | Failed  # what came of one input: a result for each target, or a failure


class Watcher:
    """Hears nothing; the commands' watchers print."""

    def planned(self, inputs: int, remark: str | None) -> None:
        """The run has so many inputs. `remark` is what the user should know about them."""

    def started(self, name: str, calls: int) -> None:
        """The model begins on an input, for at most so many calls."""

    def advance(self, calls: int) -> None:
        """So many more model calls have ended."""

    def finished(self, outcomes: Outcome) -> None:
        """An input is done with. This is called from other threads, one at a time."""
