"""Whatever goes wrong in a model's call fails one input alone. `which` names what the model was given."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from rle_cli.core import Array
from rle_cli.errors import InputError, ModelError, RleError, cause


@contextmanager
def failing_the_input(which: str) -> Iterator[None]:
    """Turn what a model raises into that input's error."""
    try:
        yield
    except RleError:
        raise
    except ModelError as error:
        raise InputError(f"the model {error} (on {which})") from error
    except (Exception, SystemExit) as error:  # a user's model can raise anything
        raise InputError(f"the model raised {cause(error)} (on {which})") from error


def refuse_non_finite(outputs: Array, which: str) -> None:
    """For a model's (m, outputs)."""
    if not np.isfinite(outputs).all():
        raise InputError(f"the model returned NaN or infinity on {which}")
