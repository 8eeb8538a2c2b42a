"""Feeding a model in batches that shrink when memory runs out."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from rle_cli.core import Advance, Array
from rle_cli.errors import is_out_of_memory


def by_length(encoded: list[Array]) -> dict[int, list[int]]:
    """The rows of each number of tokens."""
    rows = defaultdict(list)
    for row, fields in enumerate(encoded):
        rows[fields.shape[1]].append(row)
    return rows


class Batcher:
    """Runs inputs in batches, and halves the batches' size when memory runs out."""

    def __init__(self, size: int) -> None:
        self.size = size

    def run(self, forward: Callable[[Any], Any], inputs: Any, advance: Advance) -> list[Any]:
        """`forward` of each slice of `inputs`. A halved size is kept for later calls."""
        outputs = []
        done = 0
        while done < len(inputs):
            batch = inputs[done : done + self.size]
            count = len(batch)  # before a user's function can change the batch
            try:
                outputs.append(forward(batch))
            except (MemoryError, RuntimeError) as error:
                if count == 1 or not is_out_of_memory(error):
                    raise
                self.size = count // 2
                continue
            done += count
            advance(count)
        return outputs
