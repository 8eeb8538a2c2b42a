"""Do a matrix's strongest pairs predict what real edits of those parts do?"""

from collections.abc import Sequence

import numpy as np

from rle_cli.analysis import direct_edits
from rle_cli.analysis.direct_edits import Ask
from rle_cli.core import Array, Geometry, field_numbers, untouched_layout

_PAIRS = 10
_TRIALS = 6


def pair_prediction(ask: Ask, relations: Array, kind: str, geometry: Geometry, seed: int) -> float | None:
    """The cosine between the strongest pairs' values and their measured effects: 1 where signs and
    proportions are right, about 0 by chance. None where there is too little room or no pair."""
    pairs, rng = np.column_stack(np.triu_indices(len(relations), 1)), np.random.default_rng(seed)
    pairs = pairs[np.argsort(-np.abs(relations[tuple(pairs.T)]), kind="stable")[:_PAIRS]]
    pairs = pairs[relations[tuple(pairs.T)] != 0]
    claimed, n = relations[tuple(pairs.T)], geometry.n
    if not claimed.any():
        return None
    if kind == "together":
        measured = [direct_edits.together(ask, pair, n, rng) for pair in pairs]
    else:
        sites, fields = _distant_edges(geometry.edges, n), field_numbers(geometry)
        measured = [_side_by_side(ask, pair, fields, sites, rng) for pair in pairs]
    lengths = np.linalg.norm(claimed) * np.linalg.norm(measured)
    return float(claimed @ measured / lengths) if lengths else None


def _distant_edges(edges: Array, n: int) -> Array:
    """(k, 2, 2): two edges, no slot of one touching a slot of the other."""
    touching = np.eye(n, dtype=bool)
    touching[edges[:, 0], edges[:, 1]] = touching[edges[:, 1], edges[:, 0]] = True
    return edges[np.argwhere(~touching[edges[:, None, :, None], edges[None, :, None, :]].any(axis=(2, 3)))]


def _side_by_side(ask: Ask, pair: Sequence[int], fields: Array, sites: Array, rng: np.random.Generator) -> float:
    """Each part goes to one of two sites, in all four ways. Same site less different sites cancels
    every effect of one part in one slot, and of both being present."""
    n, own = len(fields), fields == fields[pair[0]]
    others, sites = np.setdiff1d(np.flatnonzero(own), pair), sites[own[sites].all(axis=(1, 2))]
    if not (len(sites) and own[pair[1]]):  # there is no room for them to meet
        return 0.0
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
