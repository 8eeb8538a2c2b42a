"""Shared by the benchmarks: figures with errors, and commands run under measurement."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from rle_cli.core import Array
from rle_cli.stats import mean_and_error

SAMPLES = Path(__file__).parent.parent / "sample_inputs"


def with_error(values: Array | list[float], digits: int = 3) -> str:
    mean, error = mean_and_error(values)
    return "none" if mean is None else f"{mean:.{digits}f}" + ("" if error is None else f" ± {error:.{digits}f}")


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # peak resident memory

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def run_python(*arguments: object) -> Cost:
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as errors:
        child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            errors.seek(0)
            raise SystemExit(f"{errors.read()[-2000:]}\nfailed: python {' '.join(map(str, arguments))}")
    return Cost(time.perf_counter() - started, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def run_rle(*arguments: object) -> Cost:
    return run_python("-m", "rle_cli", *arguments)
