"""Errors whose message is written for the user."""

import difflib
from collections.abc import Iterable


class RleError(Exception):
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


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known names, or nothing when none is near."""
    spellings = {candidate.casefold(): candidate for candidate in known}
    near = difflib.get_close_matches(name.casefold(), spellings, n=3)
    return f" Did you mean {' or '.join(repr(spellings[n]) for n in near)}?" if near else ""


def cause(error: BaseException) -> str:
    """Another library's exception as one short line."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    if isinstance(error, MemoryError):
        return "out of memory"
    message = " ".join(str(error).split())
    return message[:300] if isinstance(error, RleError) else f"{type(error).__name__}: {message[:300]}"
