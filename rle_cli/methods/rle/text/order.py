"""What it adds that one word stands directly before another, from shuffles that keep every word once.

A model that ignores order gives all of them one score, whatever else it does with the words.

The scores are fitted by kriging. Each pair that met has two indicators: *forward*, for its words in the order that
the text has them, and *backward*. Their coefficients are random effects with three components: one that the two orders
share, one of each order's own, and one more for neighbours as they are written. Further components take up what
belongs to no pair, such as where the words stand. The data set each component's variance.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import factorial, prod

import numpy as np
from scipy import sparse

from rle_cli.core import LAYOUT_TYPE, Array, Game, Geometry, Interactions, field_numbers, untouched_layout
from rle_cli.estimators.coalitions import collect_rows
from rle_cli.estimators.kriging import Kriging, fit_hyperparameters
from rle_cli.methods.rle.adjacency import adjacency, pair_ids
from rle_cli.methods.rle.text.tuning import TUNING
from rle_cli.stats import above_noise

_ROUNDING = 1e-6  # of the scores' size; a little over float32's precision

# The effects that are estimated for each pair: their rows, and their weights on the forward and backward coefficients.
_FORWARD, _BACKWARD, _MEAN, _DIFFERENCE = range(4)
_CONTRASTS = ((1, 0), (0, 1), (0.5, 0.5), (1, -1))


def draw(game: Game, importance: Array, count: int, rng: np.random.Generator) -> Array:
    """(count or fewer, n) orders of the words, as layouts. The first is the text's own.

    Each field is cut at some gaps, and its pieces are shuffled. Where the calls cannot try every gap, only those
    beside the words of the largest (n,) importance are cut.
    """
    n = game.n_parts
    edges = game.geometry.edges
    fields = field_numbers(game.geometry)
    ranked_gaps = edges[np.argsort(-importance[edges].sum(axis=1), kind="stable"), 1]  # each by the word after it
    gaps = ranked_gaps[: min(count // TUNING.calls_per_gap, TUNING.most_gaps)]

    def shuffles(size: int) -> Array:
        gap_draws = rng.random((size, len(gaps)))
        cut_chances = np.sqrt(rng.random((size, 1)))
        starts_a_piece = np.zeros((size, n), dtype=bool)
        starts_a_piece[:, gaps] = gap_draws < cut_chances
        pieces = starts_a_piece.cumsum(axis=1) + fields
        # The words of a piece share a random key below 1, and a stable sort keeps them together and in their field.
        keys = np.take_along_axis(rng.random((size, n)), pieces, axis=1)
        return (fields + keys).argsort(axis=1, kind="stable").astype(LAYOUT_TYPE)

    if not game.is_random:
        n_possible = prod(factorial(cuts + 1) for cuts in np.bincount(fields[gaps]))
        count = min(count, n_possible)
    return collect_rows(untouched_layout(n)[None], shuffles, max(count, 1), distinct=not game.is_random)


@dataclass(frozen=True)
class OrderEffects:
    """Three views of the same fit."""

    adjacent: Interactions  # neighbours as they are written, and other pairs in either order
    directed: Interactions  # both orders of every pair
    reversed: Interactions  # neighbours turned round


@dataclass(frozen=True)
class _Meetings:
    """The k pairs that are adjacent in some of m shuffles, but not in all."""

    pairs: Array  # (k, 2) the earlier word of the text first
    forward: Array  # (m, k) 1 where the first word stands directly before the second
    backward: Array  # (m, k) 1 where it stands directly after
    is_written: Array  # (k,) whether they are neighbours in the text


def fit(orders: Array, scores: Array, geometry: Geometry, attributions: Array, smallest: float) -> OrderEffects:
    """Fit the (m,) scores of (m, n) orders, given the words' (n,) attributions and the least size worth showing."""
    met = _meetings(orders, geometry)
    pairs = met.pairs
    written = met.is_written
    values = np.zeros((len(_CONTRASTS), len(pairs)))
    errors = np.zeros_like(values)
    if len(orders) >= TUNING.fewest_shuffles_to_fit and score_range(scores):
        values, errors = _estimate(orders, scores, attributions, met)

    # A pair that stood in only one order is known by that one.
    rows = np.full(len(pairs), _MEAN)
    rows[~met.forward.any(axis=0)] = _BACKWARD
    rows[written | ~met.backward.any(axis=0)] = _FORWARD
    columns = np.arange(len(pairs))
    adjacent = Interactions(
        "adjacent",
        pairs,
        values[rows, columns],
        errors[rows, columns],
        shrinkage=np.ones(len(pairs)),
        smallest=smallest,
        in_input=written,
    )
    directed = Interactions(
        "directed",
        np.vstack([pairs, pairs[:, ::-1]]),
        values[[_FORWARD, _BACKWARD]].ravel(),
        errors[[_FORWARD, _BACKWARD]].ravel(),
    )
    # Reversed neighbours are tested as strictly as all the pairs, and are only news where the two orders differ.
    is_news = above_noise(values[_BACKWARD], errors[_BACKWARD]) & above_noise(values[_DIFFERENCE], errors[_DIFFERENCE])
    reversed_neighbours = Interactions(
        "adjacent",
        pairs[written, ::-1],
        values[_BACKWARD, written],
        errors[_BACKWARD, written],
        smallest=np.where(is_news[written], smallest, np.inf),
        in_input=False,
    )
    return OrderEffects(adjacent, directed, reversed_neighbours)


def score_range(scores: Array) -> float:
    """How far (m,) scores moved, or 0 if that is only rounding."""
    if np.ptp(scores) > _ROUNDING * np.abs(scores).max():
        return float(np.ptp(scores))
    return 0.0


def _meetings(orders: Array, geometry: Geometry) -> _Meetings:
    m, n = orders.shape
    precedes = adjacency(orders, geometry.edges, ordered=True)
    counts = precedes.sum(axis=0).reshape(n, n)
    varies = (counts > 0) & (counts < m)
    pairs = np.argwhere(np.triu(varies | varies.T))
    first, second = pairs.T
    return _Meetings(
        pairs,
        forward=precedes[:, pair_ids(first, second, n, ordered=True)].toarray().astype(float),
        backward=precedes[:, pair_ids(second, first, n, ordered=True)].toarray().astype(float),
        is_written=second - first == 1,
    )


def _estimate(orders: Array, scores: Array, attributions: Array, met: _Meetings) -> tuple[Array, Array]:
    """The (4, k) values and (4, k) errors of each pair's `_CONTRASTS`."""
    either = met.forward + met.backward
    written = met.forward[:, met.is_written]
    grams = np.array(
        [
            _gram(either),
            _gram(met.forward) + _gram(met.backward),
            _gram(written),
            _gram(written.sum(axis=1)[:, None]),  # how much of the text is whole
            *_position_grams(orders, attributions),
            np.eye(len(orders)),  # noise
        ]
    )
    variances = _fit_variances(grams, scores)
    shared_variance, own_variance, written_variance = variances[:3]
    forward_variances = own_variance + np.where(met.is_written, written_variance, 0)

    kriging = Kriging(np.tensordot(variances, grams, 1), scores, np.hstack([either, met.forward, met.backward]))
    # A chosen term is one pair's indicator of one of those three kinds.
    n_pairs = len(met.pairs)
    kind_of_term, pair_of_term = np.divmod(kriging.chosen, n_pairs)
    is_pairs_term = pair_of_term[:, None] == np.arange(n_pairs)

    values = []
    errors = []
    for forward, backward in _CONTRASTS:
        both = forward + backward
        covariances = (
            shared_variance * both * either
            + forward_variances * forward * met.forward
            + own_variance * backward * met.backward
        )
        prior_variances = shared_variance * both**2 + forward_variances * forward**2 + own_variance * backward**2
        terms = np.where(is_pairs_term, np.array([both, forward, backward])[kind_of_term, None], 0)
        value, error = kriging.contrasts(covariances, terms, prior_variances)
        values.append(value)
        errors.append(error)
    return np.array(values), np.array(errors)


def _fit_variances(grams: Array, scores: Array) -> Array:
    """(c,) the variance of each of the (c, m, m) components. The prior lets each move the scores about equally."""
    spreads = np.array([max(np.diag(gram).mean() - gram.mean(), 1e-9) for gram in grams])

    def covariance(log_sizes: Array) -> tuple[Array, Callable[[Array], Array]]:
        variances = np.exp(log_sizes) / spreads
        return np.tensordot(variances, grams, 1), lambda gradient: variances * np.tensordot(grams, gradient, 2)

    count = len(grams)
    precision = np.eye(count) / TUNING.log_variance_spread**2
    log_sizes = fit_hyperparameters(covariance, scores, np.zeros(count), precision, bounds=[(-6, 6)] * count)
    return np.exp(log_sizes) / spreads


def _position_grams(orders: Array, attributions: Array) -> list[Array]:
    """(m, m) Gram matrices for the ways in which a word's position can count."""
    m, n = orders.shape
    samples = np.arange(m).repeat(n)
    word_and_slot = (orders + n * np.arange(n)).ravel()
    word_in_slot = sparse.csr_array((np.ones(m * n), (samples, word_and_slot)))
    same_first = np.equal.outer(orders[:, 0], orders[:, 0]).astype(float)
    same_last = np.equal.outer(orders[:, -1], orders[:, -1]).astype(float)
    return [
        (word_in_slot @ word_in_slot.T).toarray(),  # each word in each slot
        same_first + same_last,  # at an end
        _gram(orders == untouched_layout(n)),  # in its own slot
        _gram(orders.argsort(axis=1)),  # a trend along the text
        _gram(attributions[orders]),  # slots that weigh whatever word fills them
    ]


def _gram(terms: Array) -> Array:
    """(m, k) terms -> (m, m) the covariance that independent coefficients of unit variance give the samples."""
    return terms.astype(float) @ terms.T
