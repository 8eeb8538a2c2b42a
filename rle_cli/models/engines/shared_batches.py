"""Batches of a few fixed sizes for a card, filled from all the inputs that are being explained."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch

from rle_cli.core import Advance
from rle_cli.errors import is_out_of_memory
from rle_cli.models.engines.torch_state import TORCH_LOCK

# A card plans its kernels once for each shape. With four sizes, padding takes less than a quarter of a full batch.
_SIZES_IN_FLOAT32 = 4


@dataclass(eq=False)
class _Request:
    """One input's rows that wait for the card."""

    count: int
    rows: Callable[[slice], Any]  # makes some of them on the device
    size: int  # the largest batch to try them in
    is_alone: bool = False  # once a batch that held it has failed
    done: int = 0
    outputs: list[Any] = field(default_factory=list)

    @property
    def remaining(self) -> int:
        return self.count - self.done


class SharedBatches:
    """For rows of one shape. A short batch is padded to a quarter, a half, three quarters or all of `size`.

    Another size may take other kernels. In float32 that changes only the last digits. In 16 bits it could steer a
    method elsewhere, and so make a result depend on what ran beside it; there every batch has the full size.

    `wait` returns when the card has finished its work so far.
    """

    def __init__(self, forward: Callable[[Any], Any], size: int, precision: str, wait: Callable[[], None]) -> None:
        self.size = size
        self._n_sizes = _SIZES_IN_FLOAT32 if precision == "float32" else 1
        self._forward = forward
        self._wait = wait
        self._waiting: list[_Request] = []

    def run(self, count: int, rows: Callable[[slice], Any], advance: Advance) -> Any:
        """(count, outputs). The thread that has the card runs its own next rows, and fills up with others'."""
        request = _Request(count, rows, self.size)
        self._waiting.append(request)
        reported = 0
        try:
            while reported < count:
                with TORCH_LOCK:
                    if request.remaining:
                        self._run_next(request)
                    done = request.done
                advance(done - reported)
                reported = done
        finally:
            self._waiting.remove(request)
        return torch.cat(request.outputs)

    def _run_next(self, own: _Request) -> None:
        """An error is raised only from a batch with no other input's rows, so that it fails the right input."""
        size = min(own.size, self.size)
        if sum(request.remaining for request in self._sharers(own)) < size:
            self._wait()  # for the batch before; more may have come by then
        taken = _take(self._sharers(own), size)
        padded_size = self._padded_size(sum(taken.values()), size)
        try:
            self._run_batch(taken, padded_size)
        except Exception as error:  # a user's network can raise anything
            if len(taken) > 1:
                for request in taken:
                    request.is_alone = True
            elif is_out_of_memory(error) and padded_size > 1:
                own.is_alone = True
                own.size = padded_size // 2
            else:
                raise
        else:
            self.size = size  # only a smaller size that has helped is kept for later inputs

    def _sharers(self, own: _Request) -> list[_Request]:
        """The requests that may go into the next batch, with `own` first."""
        if own.is_alone:
            return [own]
        waiting = self._waiting.copy()  # other threads add to it
        return [own, *(request for request in waiting if request is not own and not request.is_alone)]

    def _padded_size(self, count: int, size: int) -> int:
        step = math.ceil(size / self._n_sizes)
        return min(math.ceil(count / step) * step, size)

    def _run_batch(self, taken: dict[_Request, int], padded_size: int) -> None:
        pieces = [request.rows(slice(request.done, request.done + count)) for request, count in taken.items()]
        first_row = pieces[0][0]
        padding = first_row.expand(padded_size - sum(taken.values()), *first_row.shape)
        outputs = self._forward(torch.cat([*pieces, padding]))
        start = 0
        for request, count in taken.items():
            request.outputs.append(outputs[start : start + count])
            request.done += count
            start += count


def _take(requests: list[_Request], room: int) -> dict[_Request, int]:
    """How many rows each request gets into a batch with so much room."""
    taken = {}
    for request in requests:
        count = min(request.remaining, room)
        if count:
            taken[request] = count
            room -= count
    return taken
