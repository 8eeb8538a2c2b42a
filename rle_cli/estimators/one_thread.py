"""Linear algebra on one thread, so that a fit's last digits do not depend on how many cores ran it."""

from collections.abc import Iterator
from contextlib import contextmanager

import scipy.linalg  # noqa: F401 (the controller only finds libraries that are loaded)
from threadpoolctl import ThreadpoolController

_LIBRARIES = ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """Also a decorator. Keep model calls outside it."""
    with _LIBRARIES.limit(limits=1, user_api="blas"):
        yield
