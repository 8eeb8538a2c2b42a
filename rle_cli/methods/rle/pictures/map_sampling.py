"""Choosing which superpixels to mask, in rounds that follow the map so far.

A mask takes the superpixels of the highest *priority*: smooth noise, plus each one's rank in the last round's map.
Later rounds have finer and weaker noise. So the masks' borders run through the superpixels that count, and the calls go
to their order. Each mask is followed by its complement, under the same reference.
"""

import numpy as np
from scipy.linalg import cholesky
from scipy.special import ndtri

from rle_cli.core import Array, Canvas, layouts_of
from rle_cli.estimators.coalitions import with_complements
from rle_cli.estimators.one_thread import one_thread
from rle_cli.estimators.stopping import FixedRounds, Progress, StoppingRule, sample_until_settled
from rle_cli.methods.rle.pictures.references import References
from rle_cli.methods.rle.pictures.superpixel_effects import SuperpixelRegression, standardised
from rle_cli.methods.rle.pictures.superpixels import Superpixels
from rle_cli.methods.rle.pictures.tuning import TUNING
from rle_cli.stats import correlation

_JITTER = 1e-6  # so that the noise's covariance can be factorised


class MapSampler:
    """The rounds of one picture. Several targets take turns at steering them."""

    def __init__(
        self,
        canvas: Canvas,
        superpixels: Superpixels,
        references: References,
        grid_maps: list[Array],
        calls: int,
        rng: np.random.Generator,
    ) -> None:
        """`grid_maps` has each target's (H, W) smoothed attributions. `calls` is even."""
        self._score = canvas.segment_scorer(superpixels.labels, references.pictures)
        self._superpixels = superpixels
        self._rng = rng
        with one_thread():
            self._regressions = [SuperpixelRegression(superpixels, grid_map) for grid_map in grid_maps]
        self._round_starts = 2 * np.linspace(0, calls // 2, TUNING.map_rounds + 1).astype(int)

        drawn = rng.choice(len(references.chances), calls // 2, p=references.chances)
        self._references = drawn.repeat(2).astype(np.int8)
        self._masked = np.zeros((calls, len(superpixels.areas)), dtype=bool)
        self._scores = np.zeros((calls, len(grid_maps)))
        self._effects_by_round: list[Array] = []  # each (targets, c)

    def run(self, may_stop_early: bool) -> tuple[dict[str, Array], Array]:
        """The samples, under the keys of samples.npz, and the (targets, c) effects that they give."""
        round_ends = self._round_starts[TUNING.fewest_rounds_to_settle :].tolist()
        looks = [calls for calls in round_ends if calls >= TUNING.fewest_calls_to_settle]
        rule = StoppingRule(absolute=1 - TUNING.settled_correlation) if may_stop_early else None
        _, count = sample_until_settled(self._run_until, _progress, FixedRounds(looks, len(self._masked)), rule)
        samples = {
            "cells": self._superpixels.labels,
            "covered": self._masked[:count],
            "fills": self._references[:count],
            "covered_scores": self._scores[:count],
        }
        return samples, self._effects_by_round[-1]

    def _run_until(self, calls: int) -> list[Array]:
        """Run rounds until so many calls are spent. Returns each target's (rounds, c) effects."""
        while self._round_starts[len(self._effects_by_round)] < calls:
            self._run_round(len(self._effects_by_round))
        return list(np.swapaxes(self._effects_by_round, 0, 1))

    def _run_round(self, number: int) -> None:
        start, end = self._round_starts[number : number + 2]
        priorities = self._priorities(number, (end - start) // 2)
        masked = with_complements(_mask_highest(priorities, self._rng))
        self._masked[start:end] = masked
        self._scores[start:end] = self._score(layouts_of(~masked, self._references[start:end, None]))
        with one_thread():
            effects = [
                regression.effects(self._masked[:end], self._references[:end], scores)[0]
                for regression, scores in zip(self._regressions, self._scores[:end].T, strict=True)
            ]
        self._effects_by_round.append(np.array(effects))

    @one_thread()
    def _priorities(self, number: int, count: int) -> Array:
        """(count, c) priorities for the round of this number."""
        n_superpixels = len(self._superpixels.areas)
        blob_size = np.interp(self._round_starts[number], (0, TUNING.calls_to_smallest_blobs), TUNING.blob_sizes)
        smoothing = cholesky(self._superpixels.similarity(blob_size) + _JITTER * np.eye(n_superpixels))
        exploration = np.linspace(*TUNING.exploration, TUNING.map_rounds)[number]
        priorities = exploration * self._rng.standard_normal((count, n_superpixels)) @ smoothing
        if number > 0:
            steering_target = number % len(self._regressions)
            priorities += _ranking(self._effects_by_round[-1][steering_target])
        return priorities


def _progress(effects_by_round: Array, room: float) -> Progress:
    """The map's error is 1 less its correlation with the map of two rounds before."""
    return Progress(error=1 - (correlation(effects_by_round[-1], effects_by_round[-3]) or 0))


def _ranking(effects: Array) -> Array:
    """(c,) effects, halfway to their normal ranks, so that a few strong ones do not hide the order of the rest."""
    if not effects.any():
        return effects
    ranks = effects.argsort().argsort()
    normal_ranks = ndtri((ranks + 0.5) / len(effects))
    return standardised(standardised(effects) + normal_ranks)


def _mask_highest(priorities: Array, rng: np.random.Generator) -> Array:
    """For each row of (m, c) priorities, mask a random share of the superpixels, the highest first."""
    n_samples, n_superpixels = priorities.shape
    ranks = (-priorities).argsort().argsort()
    shares = rng.uniform(*TUNING.masked_share_range, size=(n_samples, 1))
    return ranks < n_superpixels * shares
