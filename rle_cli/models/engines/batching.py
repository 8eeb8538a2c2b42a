"""Feeding a model in batches that shrink when memory runs out."""

from collections.abc import Callable
from typing import Any

from rle_cli.core import Advance


def is_out_of_memory(error: BaseException) -> bool:
    # Only CUDA has an exception class for it; MPS and the CPU raise a plain RuntimeError.
    phrases = ("out of memory", "can't allocate memory", "not enough memory")
    return isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError) and any(phrase in str(error).lower() for phrase in phrases)
    )


class Batcher:
    def __init__(self, size: int) -> None:
        self.size = size

    def run(self, forward: Callable[[Any], Any], inputs: Any, advance: Advance) -> list[Any]:
        """`forward` of each slice of `inputs`. A halved size is kept for later calls."""
        outputs, done = [], 0
        while done < len(inputs):
            batch = inputs[done : done + self.size]
            try:
                outputs.append(forward(batch))
            except (MemoryError, RuntimeError) as error:
                if len(batch) == 1 or not is_out_of_memory(error):
                    raise
                self.size = len(batch) // 2
                continue
            done += len(batch)
            advance(len(batch))
        return outputs
