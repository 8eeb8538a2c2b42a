"""Time and peak memory of a job, and of one that is ten times as large in one respect. The models are trivial."""

import argparse
from collections.abc import Callable
from math import sqrt

from benchmarks.reporting import Cost
from benchmarks.trivial_jobs import Jobs, trivial_jobs


def photo_of(jobs: Jobs, megapixels: int) -> Cost:
    unit = round(1000 * sqrt(megapixels / 12))
    return jobs.photos(1, size=(4 * unit, 3 * unit))


def native_photo_of(jobs: Jobs, kilopixels: int) -> Cost:
    unit = round(sqrt(1000 * kilopixels / 12))
    return jobs.photos(1, "--image-size", "native", size=(4 * unit, 3 * unit))


# What grows: its usual size, and the job at a size.
CASES: dict[str, tuple[int, Callable[[Jobs, int], Cost]]] = {
    "megapixels": (12, photo_of),
    "native-kilopixels": (300, native_photo_of),
    "regions": (24, Jobs.photo_with_regions),
    "patches": (49, lambda jobs, size: jobs.photos(1, "--grid", round(sqrt(size)))),
    "words": (500, lambda jobs, size: jobs.texts(1, words=size)),
    "columns": (20, lambda jobs, size: jobs.rows(5, columns=size)),
    "photo-calls": (300, lambda jobs, size: jobs.photos(1, "--permutations", size)),
    "text-calls": (3000, lambda jobs, size: jobs.texts(1, "--permutations", size)),
    "row-calls": (20_000, lambda jobs, size: jobs.rows(1, "--permutations", size)),
    "photos": (20, Jobs.photos),
    "texts": (200, lambda jobs, size: jobs.texts(size, "--permutations", 200)),
    "rows": (100, Jobs.rows),
    "wide-rows": (100, lambda jobs, size: jobs.rows(size, columns=200)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    names = parser.parse_args().only
    with trivial_jobs() as jobs:
        for name in names:
            size, run = CASES[name]
            usual, large = run(jobs, size), run(jobs, 10 * size)
            print(
                f"{name}, {size:,} -> {10 * size:,}: {usual} -> {large}; time ×{large.seconds / usual.seconds:.1f}, "
                f"memory {large.megabytes / usual.megabytes - 1:+.0%}",
                flush=True,
            )


if __name__ == "__main__":
    main()
