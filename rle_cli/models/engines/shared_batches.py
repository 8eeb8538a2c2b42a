"""Batches of one size for a card, filled from all the inputs that are being explained."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch

from rle_cli.core import Advance
from rle_cli.models.engines.batching import is_out_of_memory
from rle_cli.models.engines.torch_state import TORCH_LOCK


@dataclass(eq=False)
class _Request:
    count: int
    rows: Callable[[slice], Any]
    shape: tuple[int, ...]  # of one row
    done: int = 0
    outputs: list[Any] = field(default_factory=list)

    @property
    def remaining(self) -> int:
        return self.count - self.done


class SharedBatches:
    """A short batch is padded. With one shape the card always does the same arithmetic, so a result does not
    depend on what ran beside it."""

    def __init__(self, forward: Callable[[Any], Any], size: int, wait: Callable[[], None]) -> None:
        self.size = size
        self._forward = forward
        self._wait = wait
        self._waiting: list[_Request] = []

    def run(self, count: int, rows: Callable[[slice], Any], shape: tuple[int, ...], advance: Advance) -> list[Any]:
        """The outputs for `count` rows. Whichever thread has the card runs the next batch, for all."""
        if count == 1:  # a prediction or a check, for which nothing should wait
            with TORCH_LOCK:
                outputs = [self._forward(rows(slice(1)))]
            advance(1)
            return outputs
        request = _Request(count, rows, shape)
        self._waiting.append(request)
        reported = 0
        try:
            while reported < count:
                with TORCH_LOCK:
                    if request.done < count:
                        self._run_next(shape)
                    done = request.done
                advance(done - reported)
                reported = done
        finally:
            self._waiting.remove(request)
        return request.outputs

    def _run_next(self, shape: tuple[int, ...]) -> None:
        # The list is copied wherever it is read, since other threads add to it.
        if sum(request.remaining for request in self._waiting.copy()) < self.size:
            self._wait()  # for the batch before; more may have come by then
        taken = []
        room = self.size
        for request in self._waiting.copy():
            count = min(request.remaining, room)
            if request.shape == shape and count:
                taken.append((request, count))
                room -= count
        try:
            pieces = [request.rows(slice(request.done, request.done + count)) for request, count in taken]
            padding = pieces[0][:1].expand(room, *shape)
            outputs = self._forward(torch.cat([*pieces, padding]))
        except (MemoryError, RuntimeError) as error:
            if self.size == 1 or not is_out_of_memory(error):
                raise
            self.size //= 2
            return
        start = 0
        for request, count in taken:
            request.outputs.append(outputs[start : start + count])
            request.done += count
            start += count
