"""Do a matrix's strongest pairs predict what happens when those parts are really put together?"""

from collections.abc import Callable

import numpy as np

from rle_cli.core import Array, untouched_layout

_PAIRS = 10
_TRIALS = 6


def pair_prediction(ask: Callable[[Array], Array], relations: Array, edges: Array, seed: int) -> float | None:
    """The cosine between the strongest pairs' values and their measured effects: 1 where signs and
    proportions are right, about 0 by chance. None where there is too little room or no pair."""
    rows, columns = np.triu_indices(len(relations), 1)
    strongest = np.argsort(-np.abs(relations[rows, columns]), kind="stable")[:_PAIRS]
    claimed = relations[rows, columns][strongest]
    sites = _distant_edges(edges, len(relations))
    if not len(sites) or not claimed.any():
        return None
    rng = np.random.default_rng(seed)
    measured = np.array([_measure(ask, (rows[k], columns[k]), len(relations), sites, rng) for k in strongest])
    lengths = np.linalg.norm(claimed) * np.linalg.norm(measured)
    return float(claimed @ measured / lengths) if lengths else None


def _distant_edges(edges: Array, n: int) -> Array:
    """(k, 2, 2): two edges, no slot of one touching a slot of the other."""
    touching = np.eye(n, dtype=bool)
    touching[edges[:, 0], edges[:, 1]] = touching[edges[:, 1], edges[:, 0]] = True
    return edges[np.argwhere(~touching[edges[:, None, :, None], edges[None, :, None, :]].any(axis=(2, 3)))]


def _measure(
    ask: Callable[[Array], Array], pair: tuple[int, int], n: int, sites: Array, rng: np.random.Generator
) -> float:
    """Each part goes to one of two sites, in all four ways. Same site less different sites cancels
    every effect of one part in one slot, and of both being present."""
    others = np.setdiff1d(np.arange(n), pair)
    layouts = np.tile(untouched_layout(n), (_TRIALS, 2, 2, 1))
    drawn = rng.choice(sites, _TRIALS)
    drawn[1::2] = drawn[1::2, :, ::-1]  # a matrix speaks for both orders
    for trial, site in zip(layouts, drawn, strict=True):
        trial[..., list(pair)] = rng.choice(others, 2)
        trial[..., site.ravel()] = rng.choice(others)
        for a, b in np.ndindex(2, 2):
            trial[a, b, [site[a, 0], site[b, 1]]] = pair
    scores = ask(layouts.reshape(-1, n)).reshape(_TRIALS, 4)
    return float(np.mean(scores @ [1, -1, -1, 1]) / 2)
