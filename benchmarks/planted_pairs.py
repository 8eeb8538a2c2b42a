"""Does rle find a planted pair, and keep quiet when there is none? Needs no model."""

import argparse
from itertools import product

import numpy as np

from benchmarks import games
from rle_cli.methods.rle import paper, shuffled
from rle_cli.methods.rle.pictures.budget import Split
from rle_cli.results.graph import find_pairs
from rle_cli.settings import Settings

BUDGETS = {"text": 2000, "image": 1000}
# Of a picture's budget, rle shuffles only what its finer map leaves.
SHUFFLES = BUDGETS | {"image": 1000 - Split.of(1000, Settings().refine).total}
TYPICAL_EFFECT = 0.8  # the mean size of a standard normal effect


def ranks_first(method: object, shape: str, noise: float, seed: int, budget: int | None = None) -> bool:
    rng = np.random.default_rng([seed, 1])
    n, edges = games.shape_of(shape)
    pair = tuple(sorted(rng.choice(n, 2, replace=False) if shape == "text" else rng.choice(edges)))
    game = games.own_effects(n, games.NULL_KINDS[seed % 3], rng)
    game = games.with_noise(games.with_pair(game, edges, pair, rng.choice([-1, 1]) * TYPICAL_EFFECT), noise, rng)
    budget = budget or (SHUFFLES if method is shuffled else BUDGETS)[shape]
    (estimate,) = method.explain(games.question(game, shape, budget, seed))
    return divmod(np.abs(np.triu(games.matrix(estimate), 1)).argmax(), n) == pair


def shows_a_pair(shape: str, sigmoid: bool, noise: float, seed: int) -> bool:
    rng = np.random.default_rng([seed, 2])
    n, _ = games.shape_of(shape)
    game = games.own_effects(n, games.NULL_KINDS[seed % 4], rng)
    game = games.with_noise(games.through_sigmoid(game, n, rng) if sigmoid else game, noise, rng)
    (estimate,) = shuffled.explain(games.question(game, shape, SHUFFLES[shape], seed))
    return bool(find_pairs(estimate.interactions))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--only", choices=BUDGETS)
    arguments = parser.parse_args()
    shapes = [arguments.only] if arguments.only else list(BUDGETS)
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.trials)
    for shape, noise in product(shapes, (0, 0.5)):
        ours = sum(ranks_first(shuffled, shape, noise, seed) for seed in seeds)
        theirs = sum(ranks_first(paper, shape, noise, seed) for seed in seeds)
        print(f"planted, {shape}, noise {noise}: rle {ours}, rle-paper {theirs} of {len(seeds)}", flush=True)
    for shape, sigmoid, noise in product(shapes, (False, True), (0, 0.5)):
        alarms = sum(shows_a_pair(shape, sigmoid, noise, seed) for seed in seeds)
        print(f"no pair, {shape}, sigmoid {sigmoid}, noise {noise}: {alarms} of {len(seeds)} show one", flush=True)


if __name__ == "__main__":
    main()
