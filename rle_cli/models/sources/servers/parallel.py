"""Model calls, a few at a time, that can be given up at once."""

import queue
import threading
from collections.abc import Callable, Generator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def as_finished(
    work: Callable[[Item, threading.Event], Outcome], items: Sequence[Item], threads: int
) -> Generator[tuple[Item, Outcome], None, None]:
    """Each item with its outcome. They are begun in order, and the first failure is raised.

    `work` also gets an event that is set once its outcome is no longer wanted. The threads are daemons, and nothing
    joins them: Python waits for a ThreadPoolExecutor's at exit, so a hung request would hold up Ctrl-C.
    """
    waiting = iter(items)
    taking = threading.Lock()
    cancelled = threading.Event()
    finished: queue.SimpleQueue[tuple[Item, Outcome] | BaseException] = queue.SimpleQueue()

    def work_through() -> None:
        while not cancelled.is_set():
            with taking:
                item = next(waiting, None)
            if item is None:
                return
            try:
                finished.put((item, work(item, cancelled)))
            except BaseException as error:
                finished.put(error)
                cancelled.set()

    try:
        for _ in range(min(threads, len(items))):
            threading.Thread(target=work_through, daemon=True).start()
        for _ in items:
            outcome = finished.get()
            if isinstance(outcome, BaseException):
                raise outcome
            yield outcome
    finally:
        cancelled.set()
