"""Keeping work that runs on several threads in order, and within bounds."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from typing import Generic, TypeVar

Value = TypeVar("Value")


class InOrder(Generic[Value]):
    """Passes on what several threads bring, one at a time and by their turns, which count from 0."""

    def __init__(self, receiver: Callable[[Value], None]) -> None:
        self._receiver = receiver
        self._next_turn = 0
        self._waiting: dict[int, Value] = {}
        self._lock = threading.Lock()

    def add(self, turn: int, value: Value) -> None:
        """Take a value, and pass on all whose turn has come."""
        with self._lock:
            self._waiting[turn] = value
            while self._next_turn in self._waiting:
                due = self._waiting.pop(self._next_turn)
                self._next_turn += 1
                self._receiver(due)

    def close(self) -> None:
        """Pass on what is waiting for a turn that an interruption has lost."""
        for turn in sorted(self._waiting):
            self._receiver(self._waiting.pop(turn))


def read_ahead(values: Iterator[Value], reader: Executor) -> Iterator[Value]:
    """The same values, each fetched by `reader` while the one before is in use."""
    coming = reader.submit(next, values, None)
    while (value := coming.result()) is not None:
        coming = reader.submit(next, values, None)
        yield value


def drain(pending: set[Future[None]], most: int) -> set[Future[None]]:
    """Wait until at most `most` are left, and return those. Raises what the finished ones raised."""
    while True:
        timeout = None if len(pending) > most else 0
        done, pending = wait(pending, timeout, FIRST_COMPLETED)
        for future in done:
            future.result()
        if len(pending) <= most:
            return pending
