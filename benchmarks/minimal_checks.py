"""How often a check is the true minimum, on models whose every deletion can be tried.

python -m benchmarks.minimal_checks [--trials 10] [--words 14]

Each family of `benchmarks.zoo` gives a classifier. Its threshold is a random quantile of the scores of all deletions,
so that checks of many sizes are needed. The true minima come from trying every set of words.
"""

import argparse
from collections import Counter

import numpy as np

import rle_cli
from benchmarks import zoo
from rle_cli.core import Array

_QUANTILES = (0.03, 0.97)


def trial(family: str, n: int, seed: int, **options: object) -> dict[str, tuple[float, float]]:
    """For each check that has something to find: its size, and the true minimum. ∞ stands for none."""
    rng = np.random.default_rng([seed, 26])
    reader = zoo.family(family, n, rng)
    kept = (np.arange(2**n)[:, None] >> np.arange(n) & 1).astype(bool)
    scores = np.array([reader(np.flatnonzero(row).tolist()) for row in kept])
    levels = np.unique(scores.round(9))
    above = np.searchsorted(levels, np.quantile(scores, rng.uniform(*_QUANTILES))).clip(1, len(levels) - 1)
    threshold = levels[above - 1 : above + 1].mean()  # no score lies on it
    has_class = (scores > threshold) == (scores[-1] > threshold)

    def classify(texts: list[str]) -> Array:
        return zoo.as_model(lambda words: reader(words) - threshold)(texts)

    result = rle_cli.explain(zoo.text_of(n), classify, scores="logits", seed=seed, pictures=False, **options)
    sizes = {check.edit: len(check.members) if check.found else np.inf for check in result.checks}
    compared = {"remove": (sizes["remove"], np.min(n - kept[~has_class].sum(axis=1), initial=n + 1))}
    if not has_class[0]:  # or the blank has the class, and there is nothing to keep
        compared["keep"] = (sizes["keep"], kept[has_class].sum(axis=1).min())
    return compared


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trials", type=int, default=10, help="for each family")
    parser.add_argument("--words", type=int, default=14)
    parser.add_argument("--first-seed", type=int, default=100, help="those under 100 were used while building")
    arguments = parser.parse_args()
    total = Counter[str]()
    for family in (family for family in zoo.FAMILIES if family != "noisy"):  # which has no one answer
        seeds = range(arguments.first_seed, arguments.first_seed + arguments.trials)
        pairs = [pair for seed in seeds for pair in trial(family, arguments.words, seed).values()]
        misses = [(size, int(least)) for size, least in pairs if size != least]
        total.update(checks=len(pairs), misses=len(misses), large=sum(least > 2 for _, least in pairs))
        print(
            f"{family}: {len(pairs) - len(misses)} of {len(pairs)}; (found, true) of the others: {misses}", flush=True
        )
    print(
        f"{total['checks'] - total['misses']} of {total['checks']} checks are the true minimum; "
        f"{total['large']} of the minima have more than two words"
    )


if __name__ == "__main__":
    main()
