"""Choosing where a model runs, and in what arithmetic."""

import contextlib
import ctypes
import functools
import importlib
import os
import platform
import sys
import warnings
from collections.abc import Iterator
from typing import Any

from rle_cli.errors import UsageError, cause
from rle_cli.notices import Notice

_FIRST_WITH_BFLOAT16 = (8, 0)  # Ampere; older cards only emulate it


def choose_device(requested: str) -> tuple[str, tuple[Notice, ...]]:
    """The device for --device, with a notice if there is a card that cannot be used."""
    if requested == "cpu":
        return "cpu", ()
    if requested == "auto":
        return _fastest_device()
    import torch

    if requested == "mps":
        available = torch.backends.mps.is_available()
    else:
        available = int(requested.partition(":")[2] or 0) < torch.cuda.device_count()
    if not available:
        raise UsageError(f"--device {requested} is not available here; try --device cpu")
    problem = _problem_with(requested)
    if problem:
        raise UsageError(f"--device {requested}: {problem}; try --device cpu")
    return requested, ()


def _fastest_device() -> tuple[str, tuple[Notice, ...]]:
    if not _may_have_accelerator():
        return "cpu", ()
    import torch

    if torch.cuda.is_available():
        problem = _problem_with("cuda")
        if problem:
            return "cpu", (Notice("engine", f"The model runs on the CPU, as {problem}."),)
        return "cuda", ()
    if torch.backends.mps.is_available():
        return "mps", ()
    return "cpu", ()


def _problem_with(device: str) -> str | None:
    """torch lists a card for which its build has no code, so one small sum is tried."""
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):
            torch.ones(2, device=device).sum().item()
    except RuntimeError as error:
        return f"this torch cannot use the card ({cause(error)[:120]})"
    return None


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


def device_kind(device: str) -> str:
    """A device without its number: cuda for cuda:1."""
    return device.partition(":")[0]


def is_card(device: str) -> bool:
    """Whether it wants large batches of few shapes, which the inputs in flight then share."""
    return device != "cpu"


def wait_for(device: str) -> None:
    """Return when the device has done all that it was given."""
    if device_kind(device) in ("cuda", "mps"):
        import torch

        torch.accelerator.synchronize(device)


def has_openvino() -> bool:
    """It has no build for some machines, such as Intel Macs. Networks then run in torch."""
    try:
        importlib.import_module("openvino")
    except ImportError:
        return False
    return True


@functools.cache
def has_bfloat16(device: str) -> bool:
    """Whether the hardware computes in it."""
    if device == "cpu":
        if not has_openvino():  # torch has no public way to ask
            return False
        import openvino

        return "BF16" in openvino.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    import torch

    return device.startswith("cuda") and torch.cuda.get_device_capability(device) >= _FIRST_WITH_BFLOAT16


def usable_cores() -> int:
    """Within a container's quota, which OpenVINO and torch do not heed."""
    from joblib import cpu_count

    return cpu_count()


@contextlib.contextmanager
def computing_in(precision: str, device: str, threads: int | None = None) -> Iterator[None]:
    """Set torch's switches, and put them back afterwards, as they are the whole process's."""
    import torch

    kind = device_kind(device)
    with contextlib.ExitStack() as stack:
        if kind == "cuda":
            for owner, name, value in _exact_cuda_switches():
                stack.callback(setattr, owner, name, getattr(owner, name))
                setattr(owner, name, value)
        if threads:
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads)
        if precision != "float32":
            stack.enter_context(torch.autocast(kind, dtype=getattr(torch, precision)))
        yield


def _exact_cuda_switches() -> list[tuple[Any, str, Any]]:
    """Left alone, a card would round float32 to TF32, and pick its algorithms by timing, which varies the digits."""
    import torch

    cudnn = torch.backends.cudnn
    return [
        (cudnn.conv, "fp32_precision", "ieee"),
        (cudnn.rnn, "fp32_precision", "ieee"),
        (torch.backends.cuda.matmul, "fp32_precision", "ieee"),
        (cudnn, "benchmark", False),
        (cudnn, "deterministic", True),
    ]
