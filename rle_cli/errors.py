"""Errors whose message is written for the user."""

import difflib
import re
from collections.abc import Iterable

# Only torch's CUDA allocator has an exception class for it. The CPU, cuBLAS, cuDNN and MPS each have their own words.
_NO_ROOM = re.compile(
    "(out of|not enough|insufficient) memory|(can't|failed to) allocate|alloc(ation)?_failed|invalid buffer size",
    re.IGNORECASE,
)
_LONGEST_CAUSE = 300  # characters; a library's message may hold a whole tensor or page


class RleError(Exception):
    """An error that the command line prints as one line, and ends with `exit_status`."""

    exit_status = 1


class InputError(RleError):
    """One input cannot be explained; the others go on."""


class StorageError(RleError):
    """Results cannot be written; the run stops."""


class UsageError(RleError):
    """The options, the config or the model are wrong for every input; the run stops."""

    exit_status = 2


class MisfitError(InputError, UsageError):
    """The options or the model do not suit one input. The others go on; if none suits, it was bad usage."""


class ModelError(Exception):
    """What became of a call in another process. Its message goes on from "the model": "crashed with signal 11"."""


def is_out_of_memory(error: BaseException) -> bool:
    """Whether a smaller batch might succeed."""
    return isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and bool(_NO_ROOM.search(str(error))))


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known names, or nothing when none is near."""
    spellings = {candidate.casefold(): candidate for candidate in known}
    near = difflib.get_close_matches(name.casefold(), spellings, n=3)
    if not near:
        return ""
    offers = " or ".join(repr(spellings[match]) for match in near)
    return f" Did you mean {offers}?"


def cause(error: BaseException) -> str:
    """Another library's exception as one short line."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    if isinstance(error, MemoryError):
        return "out of memory"
    message = " ".join(str(error).split())[:_LONGEST_CAUSE]
    if isinstance(error, RleError):
        return message
    return f"{type(error).__name__}: {message}"
