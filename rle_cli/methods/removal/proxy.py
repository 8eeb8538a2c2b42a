"""A stand-in for the model on every set of parts, whose effects are known exactly."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from scipy.special import comb

from rle_cli.core import Array
from rle_cli.methods.kriging import Kriging
from rle_cli.methods.removal.effects import Rates, subsets
from rle_cli.methods.removal.kernel import likeliest_prior
from rle_cli.methods.removal.logistic import LogisticGuess

# These four bound a fit's time, which grows with the cube of its samples.
SAMPLES_IN_A_FIT = 1000
_TUNING_SAMPLES = 400
_CANDIDATE_PARTS, _CANDIDATES = 40, 800
# The correlation of two fits' errors. Each pulls an effect that they have in common toward zero.
_SHARED_ERROR = 0.1


class Proxy(Protocol):
    left_out: Array  # each sample's residual from the fit without it
    involvement: Array  # (n,) ranks the parts by how likely they are to interact

    def __call__(self, present: Array) -> Array:
        """The scores of (m, n) sets."""

    def effects(self, members: Array, rates: Rates) -> tuple[Array, Array]:
        """The effects of (r, order) `members`, and their errors."""


def fit_proxy(present: Array, scores: Array, is_random: bool = False, by_reference: Array | None = None) -> Proxy:
    """`by_reference` has the (m, references) probabilities whose means are the scores, if that is what they are."""
    m, n = present.shape
    if m == 2**n and not is_random:
        return Enumerated(present, scores)
    # Each sample stays beside the next, which may be its complement.
    blocks = np.arange(m) // 2 % -(-m // SAMPLES_IN_A_FIT)
    fits = []
    for rows in (blocks == block for block in np.unique(blocks)):
        guess = None if by_reference is None else LogisticGuess(present[rows], by_reference[rows])
        fits.append(Fitted(present[rows], scores[rows], is_random, guess if guess and guess.helps else None))
    return Averaged(fits)


class Fitted:
    def __init__(self, present: Array, scores: Array, is_random: bool, guess: LogisticGuess | None) -> None:
        self._signs, self._is_random, self._guess = 2.0 * present - 1, is_random, guess
        n, sizes = present.shape[1], present.sum(axis=1)
        self._by_chance = 1 if is_random else 1 - np.bincount(sizes)[sizes] / comb(n, sizes)
        scores = scores - guess(present) + self._by_chance * guess.optimism if guess else scores
        tuning = slice(max(_TUNING_SAMPLES, 6 * n))
        self._prior = likeliest_prior(self._signs[tuning], scores[tuning])
        reach = self._prior.smooth.reach
        candidates = _likeliest_terms(reach)
        self._fit = Kriging(self._prior.covariance(self._signs), scores, _products(present, candidates))
        self._terms, self.left_out = candidates[self._fit.chosen], self._fit.left_out
        self.involvement = reach / reach.max() + self._terms[self._terms.sum(axis=1) > 1].any(axis=0)

    def __call__(self, present: Array) -> Array:
        signs, prior = 2.0 * present - 1, self._prior
        cross = prior.smooth(self._signs, signs) + prior.additive * self._signs @ signs.T
        cross += 0 if self._is_random else prior.rough(self._signs, signs)
        return self._fit.predict(cross, _products(present, self._terms).T) + (
            self._guess(present) if self._guess else 0
        )

    def effects(self, members: Array, rates: Rates) -> tuple[Array, Array]:
        prior = self._prior
        cross, variance = prior.smooth.effects(self._signs, members, rates)
        if not self._is_random:
            more = prior.rough.effects(self._signs, members, rates)
            cross, variance = cross + more[0], variance + more[1]
        if members.shape[1] == 1:
            cross, variance = cross + 2 * prior.additive * self._signs[:, members[:, 0]], variance + 4 * prior.additive
        values, errors = self._fit.contrasts(cross, rates.of_terms(self._terms, members), variance, self._by_chance)
        return values + (self._guess.effects(members, rates) if self._guess else 0), errors


class Averaged:
    """The mean of proxies that share no samples."""

    def __init__(self, proxies: Sequence[Proxy], weights: Sequence[float] | None = None) -> None:
        self._proxies, self._shares = proxies, np.array(weights or [1.0] * len(proxies))
        self._shares = self._shares / self._shares.sum()
        self.left_out = np.concatenate([proxy.left_out for proxy in proxies])
        self.involvement = self._shares @ [proxy.involvement for proxy in proxies]

    def __call__(self, present: Array) -> Array:
        return self._shares @ [proxy(present) for proxy in self._proxies]

    def effects(self, members: Array, rates: Rates) -> tuple[Array, Array]:
        values, errors = np.array([proxy.effects(members, rates) for proxy in self._proxies]).swapaxes(0, 1)
        variance = (1 - _SHARED_ERROR) * self._shares**2 @ errors**2 + _SHARED_ERROR * (self._shares @ errors) ** 2
        return self._shares @ values, np.sqrt(variance)


class Enumerated:
    """Every set was asked, so nothing is fitted."""

    def __init__(self, present: Array, scores: Array) -> None:
        self._present, self._scores, self._bits = present, scores - scores.mean(), 2 ** np.arange(present.shape[1])
        self._table, self.left_out = scores[np.argsort(present @ self._bits)], np.zeros(len(scores))
        self.involvement = np.array([np.std(scores - self(present ^ (self._bits == bit))) for bit in self._bits])

    def __call__(self, present: Array) -> Array:
        return self._table[present @ self._bits]

    def effects(self, members: Array, rates: Rates) -> tuple[Array, Array]:
        order, sizes = members.shape[1], self._present.sum(axis=1)
        kept = np.arange(len(self._bits) - order + 1)[:, None]
        by_others = (rates.chances**kept * (1 - rates.chances) ** kept[::-1]) @ rates.weights
        counts = (self._present[:, parts].sum(axis=1) for parts in members)
        values = [((-1.0) ** (order - count) * by_others[sizes - count]) @ self._scores for count in counts]
        return np.array(values), np.zeros(len(members))


def _likeliest_terms(reach: Array) -> Array:
    """(k, n) masks: every part alone, and the pairs and triples of the largest reach."""
    identity, leading = np.eye(len(reach), dtype=bool), np.argsort(-reach, kind="stable")[:_CANDIDATE_PARTS]
    masks: list[Any] = [identity]
    for members in (subsets(leading, order) for order in (2, 3)):
        likeliest = np.argsort(-reach[members].prod(axis=1), kind="stable")[:_CANDIDATES]
        masks.append(identity[members[likeliest]].any(axis=1))
    return np.vstack(masks)


def _products(present: Array, terms: Array) -> Array:
    """(m, k): the product of each term's signs."""
    return 1 - 2 * ((~present).astype(np.float32) @ terms.T.astype(np.float32) % 2)
