"""Compiling a loop to machine code, once for each machine."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import overload


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """A decorator. The code is kept beside the source, or in the user's cache."""
    try:
        return numba.njit(function, cache=True, nogil=True)
    except RuntimeError:  # neither can be written, so each run compiles it again
        return numba.njit(function, nogil=True)


def lowest_bit(bits: np.uint64) -> int:
    """The position of the lowest bit that is set. This form runs where numba is switched off."""
    return (int(bits) & -int(bits)).bit_length() - 1


@overload(lowest_bit)
def _lowest_bit_in_one_instruction(bits):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202 (numba compares both signatures)
    return lambda bits: np.int64(trailing_zeros(bits))
