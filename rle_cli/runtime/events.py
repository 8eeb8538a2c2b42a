"""What a run tells whoever is watching it."""

from dataclasses import dataclass
from pathlib import Path

from rle_cli.errors import InputError, UsageError
from rle_cli.results.explanation import Explanation
from rle_cli.results.result import Result


@dataclass(frozen=True)
class Done:
    result: Result
    folder: Path  # where it is stored, if the run stores results
    reused: bool
    was_stale: bool = False  # whether it replaces a result that the model no longer agreed with

    @property
    def explanation(self) -> Explanation:
        return self.result.explanation


@dataclass(frozen=True)
class Failed:
    input: str
    error: str
    method: str | None = None
    misfit: bool = False  # whether the options or the model did not suit this input

    @classmethod
    def of(cls, name: str, error: InputError, method: str | None = None) -> "Failed":
        return cls(name, str(error), method, isinstance(error, UsageError))


class Watcher:
    """Hears nothing; the commands' watchers print. `finished` is called from other threads, one at a time."""

    def planned(self, inputs: int, remark: str | None) -> None: ...

    def started(self, name: str, calls: int) -> None: ...

    def advance(self, calls: int) -> None: ...

    def finished(self, outcomes: list[Done] | Failed) -> None: ...

    def testing(self, suspects: int, inputs: int) -> None:
        """An audit begins to edit so many inputs."""

    def tested(self) -> None: ...
