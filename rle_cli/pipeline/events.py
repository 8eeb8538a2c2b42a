"""What a run tells whoever is watching it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from rle_cli.errors import InputError, UsageError
from rle_cli.results.record import Record


@dataclass(frozen=True)
class Done:
    record: Record
    folder: Path
    reused: bool


@dataclass(frozen=True)
class Failed:
    input: str
    error: str
    method: str | None = None
    misfit: bool = False  # whether the options or the model did not suit this input

    @classmethod
    def of(cls, name: str, error: InputError, method: str | None = None) -> "Failed":
        return cls(name, str(error), method, isinstance(error, UsageError))


class Watcher(Protocol):
    """`finished` is called from other threads, one at a time."""

    def planned(self, inputs: int) -> None: ...

    def notice(self, message: str) -> None: ...

    def started(self, name: str, calls: int) -> None: ...

    def advance(self, calls: int) -> None: ...

    def finished(self, outcomes: list[Done] | Failed) -> None: ...
