"""Shared by the benchmarks: figures with errors, and commands run under measurement."""

import subprocess
import sys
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
    words = [str(argument) for argument in arguments]
    run = subprocess.run([sys.executable, "-m", "benchmarks.measured", *words], capture_output=True, text=True)
    if run.returncode:
        raise SystemExit(f"{run.stderr[-2000:]}\nfailed: python {' '.join(words)}")
    return Cost(*map(float, run.stdout.split()))


def run_rle(*arguments: object) -> Cost:
    return run_python("-m", "rle_cli", *arguments)
