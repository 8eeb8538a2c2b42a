"""From a game to its estimate: draw the shuffles, fit the surrogate, and read off patches and pairs."""

from dataclasses import replace

import numpy as np

from rle_cli.core import Array, Estimate, Game, Geometry, Interactions
from rle_cli.estimators import streams
from rle_cli.estimators.one_thread import one_thread
from rle_cli.estimators.stopping import (
    GrowingRounds,
    GrowingSample,
    attribution_progress,
    rule_for_tolerance,
    sample_until_settled,
)
from rle_cli.methods.rle.agreement import agreement
from rle_cli.methods.rle.grid.instruments import largest_pair
from rle_cli.methods.rle.grid.shrinkage import shrink_pairs
from rle_cli.methods.rle.grid.surrogate import SurrogateFitter
from rle_cli.methods.rle.grid.tuning import TUNING
from rle_cli.methods.rle.shuffles import graded_shuffles


def explain(game: Game) -> list[Estimate]:
    """Spend the game's budget on shuffles, or as much of it as its tolerance needs."""
    layouts, rates, runs = _draw(game)
    sample = GrowingSample(game.score)

    def fit_first(count: int) -> list[Estimate]:
        drawn = {"layouts": layouts[:count], "rates": rates[:count], "runs": runs[:count]}
        return [fit(drawn | {"scores": scores}, game.geometry) for scores in sample.scores(layouts[:count]).T]

    rounds = GrowingRounds(first=TUNING.first_look * game.runs, most=len(layouts))
    estimates, _ = sample_until_settled(fit_first, attribution_progress, rounds, rule_for_tolerance(game.tolerance))
    return estimates


def _draw(game: Game) -> tuple[Array, Array, Array]:
    """(m, n) layouts, their (m,) rates and (m,) runs. Runs take turns, so an early stop leaves them equally long."""
    per_run = (game.budget - 1) // game.runs
    generators = [streams.SLOT_SHUFFLES.generator(game.seed, run) for run in range(game.runs)]
    drawn = [graded_shuffles(game.n_parts, per_run, rng) for rng in generators]
    layouts = np.stack([run_layouts for run_layouts, _ in drawn], axis=1).reshape(-1, game.n_parts)
    rates = np.stack([run_rates for _, run_rates in drawn], axis=1).ravel()
    runs = np.tile(np.arange(game.runs, dtype=np.int16), per_run)
    return layouts, rates, runs


@one_thread()
def fit(samples: dict[str, Array], geometry: Geometry) -> Estimate:
    """One target's estimate, from (m, n) `layouts` and their (m,) `rates`, `scores` and `runs`.

    All runs are pooled in one fit. Each is also fitted alone, for their agreement.
    """

    def fit_rows(rows: Array | slice) -> Estimate:
        return _estimate(samples["layouts"][rows], samples["rates"][rows], samples["scores"][rows], geometry)

    runs = np.unique(samples["runs"])
    alone = []
    if len(runs) > 1:
        alone = [fit_rows(samples["runs"] == run) for run in runs]
    return replace(fit_rows(slice(None)), agreement=agreement(alone), samples=samples)


def _estimate(layouts: Array, rates: Array, scores: Array, geometry: Geometry) -> Estimate:
    n = geometry.n
    if np.ptp(scores) == 0:
        no_pairs = Interactions.from_matrix("adjacent", np.zeros((n, n)), np.zeros((n, n)), own=True)
        return Estimate(np.zeros(n), np.zeros(n), (no_pairs,))

    fitter = SurrogateFitter(layouts, rates, geometry.edges)
    scores = scores[fitter.distinct_rows]
    spread = scores.std()
    surrogate, evidence, fidelity = fitter.fit((scores - scores.mean()) / spread)

    contrasts = surrogate.design.attribution_contrasts()
    attributions = surrogate.effects @ contrasts
    stderr = surrogate.stderr(contrasts)

    as_they_lie = neighbours(geometry)
    pairs, pair_stderr = evidence.effects(surrogate.error_floor, largest_pair(scores / spread))
    pairs, pair_stderr, shrinkage = shrink_pairs(pairs, pair_stderr, as_they_lie)
    # The diagonal is what is left of an attribution after half of each pair that its patch forms in the picture.
    np.fill_diagonal(pairs, attributions - (pairs * as_they_lie).sum(axis=1) / 2)
    np.fill_diagonal(pair_stderr, np.sqrt(stderr**2 + (pair_stderr**2 * as_they_lie).sum(axis=1) / 4))
    family = Interactions.from_matrix("adjacent", spread * pairs, spread * pair_stderr, shrinkage, own=True)
    return Estimate(spread * attributions, spread * stderr, (family,), fidelity=fidelity)


def neighbours(geometry: Geometry) -> Array:
    """(n, n) which patches are adjacent in the picture itself."""
    neighbours = np.zeros((geometry.n, geometry.n), dtype=bool)
    neighbours[geometry.edges[:, 0], geometry.edges[:, 1]] = True
    return neighbours | neighbours.T
