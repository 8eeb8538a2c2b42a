"""A bar with the time left on a terminal; a plain line now and then anywhere else."""

import contextlib
import time
from collections.abc import Iterator
from typing import Self

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from rle_cli.cli.console import duration, make_console, note
from rle_cli.plaintext import ending

_SECONDS_BETWEEN_LINES = 15


class RunProgress:
    """Counts inputs, and the model calls since the last one finished."""

    def __init__(self) -> None:
        console = make_console()
        name, left = TextColumn("{task.description}", markup=False), TextColumn("{task.fields[left]}")
        columns = name, BarColumn(), TaskProgressColumn(), left
        self._bar = Progress(
            *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
        )
        self._task = self._bar.add_task("Loading the model", total=None, left="")
        self._inputs = self._finished = self._unworked = self._started = self._calls = 0
        self._budget, self._name = 1, ""
        self._began = self._last_line = time.monotonic()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """For writing to standard output, which the bar does not know about."""
        self.__exit__()
        yield
        self._bar.start()

    def planned(self, inputs: int) -> None:
        self._inputs = inputs

    def next_stage(self, name: str, inputs: int) -> None:
        """Counts again from the start, by whole inputs."""
        self._name, self._inputs, self._began = name, inputs, time.monotonic()
        self._finished = self._unworked = self._started = self._calls = 0
        if self._bar.disable:
            note(name)

    def started(self, name: str, calls: int) -> None:
        self._name, self._budget = ending(name, 40), calls
        self._started += 1
        if self._started == 1:
            self._began = self._last_line = time.monotonic()
            if self._bar.disable:
                note(f"Explanations to make: {self._inputs:,}, each of at most {calls:,} model calls")
        self.advance(0)

    def finished(self, worked: bool) -> None:
        self._finished, self._calls = self._finished + 1, 0
        self._unworked += not worked  # a reused result says nothing about the pace
        self.advance(0)

    def advance(self, calls: int) -> None:
        now = time.monotonic()
        if calls and self._started == 1 and not (self._calls or self._finished):
            self._began = now  # the first call may have converted the model
        self._calls += calls
        worked: float = self._finished - self._unworked
        if self._calls:
            worked += min(self._calls / self._budget, 0.99)
        done = min(worked + self._unworked, self._inputs)
        spent = now - self._began
        left = f"{duration(spent / worked * (self._inputs - done))} left" if worked and spent > 1 else ""
        position = f"[{min(int(done) + 1, self._inputs)}/{self._inputs}] {self._name}"
        self._bar.update(self._task, description=position, completed=done, total=self._inputs or None, left=left)
        if self._bar.disable and left and now - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = now
            note(f"{position}: {done / self._inputs:.0%} of the run, {left}")
