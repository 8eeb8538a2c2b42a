"""Feeding a model in batches that shrink when memory runs out."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from rle_cli.core import Advance, Array

# Only torch's CUDA allocator has an exception class for it. The CPU, cuBLAS, cuDNN and MPS each have their own words.
_NO_ROOM = re.compile(
    "(out of|not enough|insufficient) memory|(can't|failed to) allocate|alloc(ation)?_failed|invalid buffer size",
    re.IGNORECASE,
)


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and bool(_NO_ROOM.search(str(error))))


def by_length(encoded: list[Array]) -> dict[int, list[int]]:
    """The rows of each number of tokens."""
    rows = defaultdict(list)
    for row, fields in enumerate(encoded):
        rows[fields.shape[1]].append(row)
    return rows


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
