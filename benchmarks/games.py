"""Models with known answers, as functions of layouts. The tests use them too."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from rle_cli.core import Array, Estimate, Game, Grid, Spans

Payoff = Callable[[Array], Array]  # (m, n) layouts -> (m,) scores
NULL_KINDS = ("count", "present", "home", "slot")
GEOMETRIES = {"text": Spans(n=12), "image": Grid(side=7)}


def as_game(game: Payoff, shape: str, budget: int, seed: int = 0) -> Game:
    return Game(lambda layouts: game(layouts)[:, None], GEOMETRIES[shape], budget, seed)


def shape_of(shape: str) -> tuple[int, Array]:
    return GEOMETRIES[shape].n, GEOMETRIES[shape].edges


def matrix(estimate: Estimate, family: int = 0) -> Array:
    """One of an estimate's families of pairs as a matrix. The first is `relations`."""
    return estimate.interactions[family].matrices(len(estimate.attributions))[0]


def own_effects(n: int, kind: str, rng: np.random.Generator) -> Payoff:
    """Standard normal effects of single parts: for each copy, for being present, for being at
    home, or weighted by the slot, as in a model that is linear in its pixels."""
    weights, by_slot = rng.normal(size=n), rng.uniform(0, 2, size=n)
    parts = np.arange(n)
    return {
        "count": lambda layouts: weights[layouts].sum(axis=1),
        "present": lambda layouts: (layouts[:, :, None] == parts).any(axis=1) @ weights,
        "home": lambda layouts: (layouts == parts) @ weights,
        "slot": lambda layouts: weights[layouts] @ by_slot,
    }[kind]


def with_pair(game: Payoff, edges: Array, pair: tuple[int, int], strength: float) -> Payoff:
    def scores(layouts: Array) -> Array:
        ends = np.sort(layouts[:, edges], axis=2)
        return game(layouts) + strength * (ends == sorted(pair)).all(axis=2).any(axis=1)

    return scores


def through_sigmoid(game: Payoff, n: int, rng: np.random.Generator) -> Payoff:
    """Scaled so that a fair share of samples saturate."""
    typical = game(rng.integers(n, size=(200, n)))
    centre, spread = typical.mean() + rng.normal() * typical.std(), typical.std() / 2
    return lambda layouts: 8 * expit((game(layouts) - centre) / spread)


def with_noise(game: Payoff, spread: float, rng: np.random.Generator) -> Payoff:
    return lambda layouts: game(layouts) + spread * rng.normal(size=len(layouts))
