"""Choosing where a torch model runs."""

import ctypes
import os
import platform
import sys
from contextlib import AbstractContextManager
from typing import Any

from rle_cli.errors import UsageError


def choose_device(requested: str) -> str:
    if requested == "cpu" or (requested == "auto" and not _may_have_accelerator()):
        return "cpu"
    import torch

    if requested == "auto":
        if torch.cuda.is_available():
            return "cuda"
        return "mps" if torch.backends.mps.is_available() else "cpu"
    if requested == "mps":
        available = torch.backends.mps.is_available()
    else:
        available = int(requested.partition(":")[2] or 0) < torch.cuda.device_count()
    if not available:
        raise UsageError(f"--device {requested} is not available here; try --device cpu")
    return requested


def _may_have_accelerator() -> bool:
    """Asking torch takes seconds, which a cached CPU model should not pay in a shell loop."""
    if "torch" in sys.modules or platform.system() == "Darwin":
        return True
    for driver in ("libcuda.so.1", "nvcuda.dll"):
        try:
            ctypes.CDLL(driver)
        except OSError:
            continue
        return True
    return sys.platform == "linux" and os.access("/dev/kfd", os.R_OK)  # AMD cards


def computing_in(precision: str, device: str) -> AbstractContextManager[Any]:
    import torch

    reduced = precision != "float32"
    dtype = getattr(torch, precision) if reduced else None
    return torch.autocast(device.partition(":")[0], dtype=dtype, enabled=reduced)
