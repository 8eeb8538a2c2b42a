"""Padding texts to a few lengths, where that is seen to change no score.

A tokenizer's own padding is no guide: a decoder may have no pad token, XLNet reads the last place, and some networks
mix their tokens by convolutions or Fourier transforms that no attention mask reaches. So each length is tried.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rle_cli.core import Array

_SHORTEST_BUCKET = 16
_LARGEST_STEP = 256  # past it, doubling would waste more work than further shapes cost
_TOLERANCE = 2e-5  # of the largest output; float32 kernels differ by about 1e-6


def bucket_length(length: int, window: int | None) -> int:
    """16, 32, 64, 128 or a multiple of 256, but no more than the model takes."""
    if length > _LARGEST_STEP:
        bucket = math.ceil(length / _LARGEST_STEP) * _LARGEST_STEP
    else:
        bucket = 2 ** math.ceil(math.log2(max(length, _SHORTEST_BUCKET)))
    return min(bucket, window or bucket)


@dataclass(frozen=True)
class Padding:
    """A way to bring texts to one length."""

    length: int
    fills: tuple[int, ...]  # for each field: the pad token's id, or 0 as in the attention mask
    is_left: bool

    def __call__(self, fields: Array) -> Array:
        """(fields, tokens) -> (fields, length)."""
        filling = np.repeat(np.array(self.fills)[:, None], self.length - fields.shape[1], axis=1)
        return np.hstack([filling, fields] if self.is_left else [fields, filling])


def harmless_padding(
    bucket: int, fills: tuple[int, ...], sample: Callable[[int], Array], outputs: Callable[[Array], Array]
) -> Padding | None:
    """The side on which padding to the bucket's length leaves the outputs as they are, if there is one.

    `sample` gives a (fields, tokens) text of at most so many tokens. It must not come from the user's inputs, or the
    first of those would decide for all. `outputs` runs one such text in float32.
    """
    lengths = [length for length in range(1, bucket) if bucket_length(length, bucket) == bucket]
    if not lengths:
        return None
    # The shortest, the longest, and one between that a network with blocks of an even size would treat differently.
    tried = sorted({lengths[0], lengths[len(lengths) // 2 - 1], lengths[-1]})
    texts = [sample(length) for length in tried]
    expected = np.vstack([outputs(text) for text in texts])
    for is_left in (False, True):
        padding = Padding(bucket, fills, is_left)
        padded = np.vstack([outputs(padding(text)) for text in texts])
        if np.abs(padded - expected).max() <= _TOLERANCE * np.abs(expected).max():
            return padding
    return None
