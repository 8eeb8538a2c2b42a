"""Do shuffles of a grid find a planted pair of patches, and keep quiet when there is none? Needs no model."""

import argparse
from itertools import product

import numpy as np

from benchmarks import games
from rle_cli.methods.rle import paper
from rle_cli.methods.rle.grid import steps as grid
from rle_cli.results import estimated

BUDGET = 1000
TYPICAL_EFFECT = 0.8  # the mean size of a standard normal effect
PATCHES, EDGES = games.shape_of("image")


def ranks_first(method: object, noise: float, seed: int, budget: int, anywhere: bool = False) -> bool:
    """Neighbours over effects that do not depend on the slot; or with `anywhere`, any two over every kind."""
    rng = np.random.default_rng([seed, 1])
    pair = tuple(sorted(rng.choice(PATCHES, 2, replace=False) if anywhere else rng.choice(EDGES)))
    game = games.own_effects(PATCHES, games.NULL_KINDS[seed % (4 if anywhere else 3)], rng)
    game = games.with_noise(games.with_pair(game, EDGES, pair, rng.choice([-1, 1]) * TYPICAL_EFFECT), noise, rng)
    (estimate,) = method.explain(games.as_game(game, "image", budget, seed))
    return divmod(np.abs(np.triu(games.matrix(estimate), 1)).argmax(), PATCHES) == pair


def shows_a_pair(sigmoid: bool, noise: float, seed: int) -> bool:
    rng = np.random.default_rng([seed, 2])
    game = games.own_effects(PATCHES, games.NULL_KINDS[seed % 4], rng)
    game = games.with_noise(games.through_sigmoid(game, PATCHES, rng) if sigmoid else game, noise, rng)
    (estimate,) = grid.explain(games.as_game(game, "image", BUDGET, seed))
    return bool(estimated.pairs(estimate, signal=True, digits=None).cells())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=1000)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.trials)
    contenders = {"rle --refine 0": (grid, BUDGET), "rle-paper": (paper, BUDGET)}
    for anywhere, (name, (method, budget)) in product((False, True), contenders.items()):
        counts = [sum(ranks_first(method, noise, seed, budget, anywhere) for seed in seeds) for noise in (0, 0.5)]
        print(f"planted {'anywhere' if anywhere else 'in neighbours'}, {name}: {counts} of {len(seeds)}", flush=True)
    for sigmoid in (False, True):
        alarms = [sum(shows_a_pair(sigmoid, noise, seed) for seed in seeds) for noise in (0, 0.5)]
        print(f"no pair, sigmoid {sigmoid}: {alarms} of {len(seeds)} show one", flush=True)


if __name__ == "__main__":
    main()
