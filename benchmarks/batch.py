"""rle's own cost for each further input of a batch. The models are trivial."""

import argparse

from benchmarks.reporting import with_error
from benchmarks.trivial_jobs import trivial_jobs

FURTHER = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    with trivial_jobs() as jobs:
        for name, run in {"8-word text": jobs.texts, "photo": jobs.photos, "20-column row": jobs.rows}.items():
            for option in ("--pictures", "--no-pictures"):
                # Two, because a table's summary is drawn from the second row on.
                costs = [(run(2 + FURTHER, option).seconds - run(2, option).seconds) / FURTHER for _ in range(rounds)]
                print(f"each further {name}, {option}: {with_error(costs, 2)} s", flush=True)


if __name__ == "__main__":
    main()
