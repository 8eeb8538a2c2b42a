"""How often does `rle diff` cry wolf at a new seed, and how often does it catch a shortcut?"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

import rle_cli
from rle_cli.core import Array
from rle_cli.diff import compare_runs

WORDS = [f"w{number}" for number in range(12)]


def network(trial: int, shortcut: float) -> Callable[[list[str]], Array]:
    """A random network on words and their order, which no surrogate fits exactly. The shortcut
    makes it lean on one word, and leaves the untouched texts' predictions as they were."""
    rng = np.random.default_rng([trial, 3])
    embeddings = rng.normal(size=(12, 6))  # (words, width)
    places = rng.uniform(0.5, 1.5, size=(12, 6))  # (positions, width)
    head = rng.normal(size=6)

    def scores(texts: list[str]) -> Array:
        rows = [[int(word[1:]) for word in text.split()] for text in texts]
        hidden = np.array([(embeddings[row] * places[: len(row)]).sum(axis=0) for row in rows])
        return np.tanh(hidden / 4) @ head - shortcut * np.array([0 not in row for row in rows])

    return scores


def alarms(method: str, trial: int, inputs: int) -> tuple[bool, bool]:
    """Whether a new seed alone, and a new seed with the shortcut, count as a change."""
    rng = np.random.default_rng([trial, 4])
    texts = [" ".join(rng.permutation(WORDS)) for _ in range(inputs)]
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, name) for name in ("old", "reseeded", "shortcut")]
        for run, (folder, shortcut) in enumerate(zip(folders, (0, 0, 1.5), strict=True)):
            for text in texts:
                rle_cli.explain(
                    text,
                    network(trial, shortcut),
                    method=method,
                    permutations=600,
                    seed=3 * trial + run,
                    out=folder,
                    pictures=False,
                )
        by_seed = compare_runs(folders[0], folders[1], 0.001)
        by_shortcut = compare_runs(folders[0], folders[2], 0.001)
    return bool(by_seed.changes), bool(by_shortcut.changes)


def main() -> None:
    """Print the alarms of each method."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--inputs", type=int, default=3)
    arguments = parser.parse_args()
    for method in ("rle", "ime"):
        counts = np.sum([alarms(method, 1000 + trial, arguments.inputs) for trial in range(arguments.trials)], axis=0)
        print(
            f"{method}: of {arguments.trials} trials, new seed alone {counts[0]} alarms; shortcut {counts[1]}",
            flush=True,
        )


if __name__ == "__main__":
    main()
