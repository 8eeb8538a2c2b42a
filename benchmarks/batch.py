"""rle's own cost for each further input of a batch, with pictures and without. The models are trivial."""

import argparse
import resource
from collections.abc import Callable

import numpy as np

from benchmarks.reporting import Cost, with_error
from benchmarks.trivial_jobs import Jobs, trivial_jobs

# Each kind's name, its batch, and enough further inputs to outweigh the noise in a command's start.
KINDS = {
    "text": ("8-word text", Jobs.texts, 40),
    "photo": ("photo", Jobs.photos, 10),
    "row": ("20-column row", Jobs.rows, 100),
}
FIRST = 2  # a table's summary is drawn from the second row on


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=KINDS, default=list(KINDS))
    options = parser.parse_args()
    with trivial_jobs() as jobs:
        for kind in options.only:
            name, batch, further = KINDS[kind]
            rounds = [
                [cost_of_each(jobs, batch, further, option) for option in ("--pictures", "--no-pictures")]
                for _ in range(options.rounds)
            ]
            by_clock = np.array(rounds).T  # (clock, option, round)
            for clock, (drawn, plain) in zip(("wall clock", "processor time"), by_clock, strict=True):
                costs = f"{with_error(drawn)} s with pictures, {with_error(plain)} s without"
                print(f"each further {name}, {clock}: {costs}, ratio {with_error(drawn / plain, 2)}", flush=True)


def cost_of_each(jobs: Jobs, batch: Callable[..., Cost], further: int, option: str) -> list[float]:
    """In seconds on the wall clock, and in seconds of all threads on the processor."""

    def seconds(count: int) -> np.ndarray:
        before = processor_seconds_of_children()
        cost = batch(jobs, count, option)
        return np.array([cost.seconds, processor_seconds_of_children() - before])

    return ((seconds(FIRST + further) - seconds(FIRST)) / further).tolist()


def processor_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    main()
