"""What it adds that one word stands directly before another, from shuffles that keep every word once.

A model that ignores order gives all of them one score, whatever else it does with the words.
"""

from collections.abc import Callable
from dataclasses import replace
from math import factorial, prod

import numpy as np
from scipy import sparse

from rle_cli.core import LAYOUT_TYPE, Array, Geometry, Interactions, field_numbers, untouched_layout
from rle_cli.methods.kriging import Kriging, likeliest
from rle_cli.methods.removal.sampling import drawn_sets
from rle_cli.methods.rle.adjacency import adjacency
from rle_cli.stats import above_noise

_CALLS_A_GAP, _MOST_GAPS = 6, 39
_FEWEST_SHUFFLES = 6  # to fit anything
_SIZE_SPREAD = 2.0  # the prior's standard deviation of each kind of term's log variance
_ROUNDING = 1e-6  # of the scores' size


def draw(importance: Array, geometry: Geometry, count: int, is_random: bool, rng: np.random.Generator) -> Array:
    """(count or fewer, n) orders; the first is the text's own. Each field is cut at some gaps and its pieces are
    shuffled. Where the calls cannot try every gap, those beside the most important words are cut."""
    n, edges, fields = geometry.n, geometry.edges, field_numbers(geometry)
    ranked = edges[np.argsort(-importance[edges].sum(axis=1), kind="stable"), 1]
    gaps = ranked[: min(count // _CALLS_A_GAP, _MOST_GAPS)]

    def shuffles(size: int) -> Array:
        starts = np.zeros((size, n), dtype=bool)
        starts[:, gaps] = rng.random((size, len(gaps))) < np.sqrt(rng.random((size, 1)))
        turns = np.take_along_axis(rng.random((size, n)), starts.cumsum(axis=1) + fields, axis=1)
        return (fields + turns).argsort(axis=1, kind="stable").astype(LAYOUT_TYPE)

    count = count if is_random else min(count, prod(factorial(cuts + 1) for cuts in np.bincount(fields[gaps])))
    return drawn_sets(untouched_layout(n)[None], shuffles, max(count, 1), not is_random)


def fit(
    orders: Array, scores: Array, geometry: Geometry, effects: Array, smallest: float
) -> tuple[Interactions, Interactions, Interactions]:
    """Three families: pairs side by side (neighbours as they are written, others in either order), every order of
    them, and neighbours turned round."""
    n = orders.shape[1]
    follows = adjacency(orders, geometry.edges, ordered=True)
    counts = follows.sum(axis=0).reshape(n, n)
    varies = (counts > 0) & (counts < len(orders))
    pairs = np.argwhere(np.triu(varies | varies.T))
    ahead, back = (follows[:, first * n + second].toarray().astype(float) for first, second in (pairs.T, pairs.T[::-1]))
    written = pairs[:, 1] - pairs[:, 0] == 1
    values, errors = np.zeros((2, 4, len(pairs)))
    if len(orders) >= _FEWEST_SHUFFLES and moved_by(scores):
        values, errors = _estimates(orders, scores, effects, ahead, back, written)
    # A pair that stood in only one order is known by that one.
    only = np.where(written | ~back.any(axis=0), 0, np.where(ahead.any(axis=0), 2, 1)), np.arange(len(pairs))
    adjacent = Interactions("adjacent", pairs, values[only], errors[only], np.ones(len(pairs)), in_input=written)
    directed = Interactions("directed", np.vstack([pairs, pairs[:, ::-1]]), values[:2].ravel(), errors[:2].ravel())
    turned = Interactions("adjacent", pairs[written, ::-1], values[1, written], errors[1, written], in_input=False)
    # Tested as strictly as the other pairs, and only news where the two orders differ.
    is_news = (above_noise(values[1], errors[1]) & above_noise(values[3], errors[3]))[written]
    return replace(adjacent, smallest=smallest), directed, replace(turned, smallest=np.where(is_news, smallest, np.inf))


def moved_by(scores: Array) -> float:
    """Their range, or 0 if that is only rounding."""
    return float(np.ptp(scores)) * bool(np.ptp(scores) > _ROUNDING * np.abs(scores).max())


def _estimates(orders: Array, scores: Array, effects: Array, ahead: Array, back: Array, written: Array) -> Array:
    """(2, 4, pairs) values and errors: of the order in the text, of the other, of their mean and their difference."""
    either = ahead + back
    by_pair = [_gram(either), _gram(ahead) + _gram(back), _gram(ahead[:, written])]
    # What is no pair's own: how much of the text is whole, where the words stand, and noise.
    others = [_gram(ahead[:, written].sum(axis=1)[:, None]), *_of_places(orders, effects), np.eye(len(orders))]
    grams = np.array([*by_pair, *others])
    spreads = np.array([max(np.diag(gram).mean() - gram.mean(), 1e-9) for gram in grams])

    def covariance(settings: Array) -> tuple[Array, Callable[[Array], Array]]:
        sizes = np.exp(settings) / spreads
        return np.tensordot(sizes, grams, 1), lambda by_cell: sizes * np.tensordot(grams, by_cell, 2)

    count = len(grams)
    settings = likeliest(covariance, scores, np.zeros(count), [(-6, 6)] * count, np.eye(count) / _SIZE_SPREAD**2)
    shared, own, as_written = (np.exp(settings) / spreads)[:3]
    kriging = Kriging(covariance(settings)[0], scores, np.hstack([either, ahead, back]))
    is_term = kriging.chosen[:, None] % len(written) == np.arange(len(written))
    found = []
    for first, second in ((1, 0), (0, 1), (0.5, 0.5), (1, -1)):
        cross = shared * (first + second) * either + (own + as_written * written) * first * ahead + own * second * back
        prior = shared * (first + second) ** 2 + (own + as_written * written) * first**2 + own * second**2
        terms = is_term * np.array([first + second, first, second])[kriging.chosen // len(written), None]
        found.append(kriging.contrasts(cross, terms, prior))
    return np.swapaxes(found, 0, 1)


def _of_places(orders: Array, effects: Array) -> list[Array]:
    """Gram matrices for each word in each slot, at an end, in its own slot and along the text, and for slots that
    weigh whatever word fills them."""
    m, n = orders.shape
    in_slot = sparse.csr_array((np.ones(m * n), (np.arange(m).repeat(n), (orders + n * np.arange(n)).ravel())))
    at_ends = np.equal.outer(orders[:, 0], orders[:, 0]) + 1.0 * np.equal.outer(orders[:, -1], orders[:, -1])
    terms = (orders == untouched_layout(n), orders.argsort(axis=1), effects[orders])
    return [(in_slot @ in_slot.T).toarray(), at_ends, *map(_gram, terms)]


def _gram(terms: Array) -> Array:
    return terms.astype(float) @ terms.T
