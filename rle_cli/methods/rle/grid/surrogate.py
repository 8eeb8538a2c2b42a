"""Fitting the surrogate: a linear predictor of own effects and pair effects, passed through a link.

The predictor and the link are fitted in turn. The first ridge fit is to rank-transformed scores, since no link is
known yet. Each refinement is a Gauss-Newton step through the last link, with terms for the pairs that stand out.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from rle_cli.core import Array
from rle_cli.estimators.regression.link import Link, fit_link
from rle_cli.estimators.regression.ridge import Ridge, RidgeSolution
from rle_cli.methods.rle.adjacency import pair_ids
from rle_cli.methods.rle.grid.instruments import Evidence, Instruments, largest_pair
from rle_cli.methods.rle.grid.terms import Block, Design, adjacent_block, own_blocks
from rle_cli.methods.rle.grid.tuning import TUNING
from rle_cli.methods.rle.shuffles import distinct_rows
from rle_cli.stats import noise_threshold

Penalties = dict[str, float]  # by the name of a group of terms


@dataclass(frozen=True)
class Surrogate:
    """A fit to m scores of unit variance."""

    design: Design
    ridge: Ridge
    solution: RidgeSolution
    penalties: Penalties  # for the next fit
    predictor: Array  # (m,) each sample's linear predictor, by the fit without it
    link: Link
    scores: Array  # (m,)
    through_link: bool  # whether it is a step through an earlier fit's link

    @property
    def residuals(self) -> Array:
        """(m,) the errors of the left-out predictions."""
        return self.scores - self.link(self.predictor)

    @property
    def mean_slope(self) -> float:
        """What turns the predictor's unit into the score's."""
        return self.link.overall_slope(self.predictor)

    @property
    def relative_slopes(self) -> Array:
        """(m,) the link's slope at each sample, over the mean slope."""
        return self.link.slope(self.predictor) / self.mean_slope

    @property
    def is_step(self) -> bool:
        """Whether the samples lie on the link's plateaus, as a rule's or a hard label's do."""
        if self.link.height and len(np.unique(self.scores)) == 2:
            return True
        return bool(self.relative_slopes.mean() < TUNING.step_slope and self.residuals.var() < TUNING.step_variance)

    @property
    def error_floor(self) -> float:
        """The smallest error that may be reported."""
        return TUNING.step_error_floor if self.is_step else TUNING.error_floor

    @property
    def effects(self) -> Array:
        """(p,) the coefficients as average effects on the score."""
        return self.mean_slope * self.solution.coefficients

    def stderr(self, contrasts: Array) -> Array:
        """(r,) the errors of `effects @ contrasts`, for (p, r) contrasts."""
        stderr = self.mean_slope * self.ridge.stderr(self.solution, self.predictor, contrasts)
        return np.maximum(stderr, self.error_floor)

    def beats(self, other: "Surrogate") -> bool:
        """Whether its left-out error is clearly the smaller."""
        return bool(np.mean(self.residuals**2) < (1 - TUNING.least_gain) * np.mean(other.residuals**2))


class SurrogateFitter:
    """Fits the distinct ones among (m, n) layouts, which were drawn at (m,) rates on a grid with (e, 2) edges."""

    def __init__(self, layouts: Array, rates: Array, edges: Array) -> None:
        self.distinct_rows, copy_of = distinct_rows(layouts)
        self._layouts = layouts[self.distinct_rows]
        self._edges = edges
        self._instruments = Instruments(layouts, rates, self._layouts, copy_of, edges)

    def fit(self, scores: Array) -> tuple[Surrogate, Evidence, float | None]:
        """The surrogate for the distinct layouts' (d,) scores, its evidence on pairs, and its fidelity.

        Every choice is made without the held-out layouts. They give the fidelity, an R², and then join the last fit.
        """
        all_rows = np.arange(len(scores))
        held_out = np.zeros(len(scores), dtype=bool)
        if len(scores) >= TUNING.fewest_to_hold_out:
            held_out[TUNING.held_out_every - 1 :: TUNING.held_out_every] = True
        rows = all_rows[~held_out]
        best = self._choose(rows, scores[rows])

        predictor = best.ridge.predict(best.solution, best.design.matrix)
        fidelity = _r_squared(scores[held_out], best.link(predictor)[held_out])
        predictor[rows] = best.predictor
        start = (predictor, best.link) if best.through_link else None
        final = _fit(best.design, all_rows, scores, start, best.penalties, n_solves=1)
        return final, self._evidence(final, all_rows), fidelity

    def _choose(self, rows: Array, scores: Array) -> Surrogate:
        """The terms, penalties and link. Strong pairs come last, so that they cannot take the link's work."""
        n = self._layouts.shape[1]
        neighbours = pair_ids(self._edges[:, 0], self._edges[:, 1], n)
        blocks = own_blocks(self._layouts)
        blocks.append(adjacent_block("neighbours", self._layouts, self._edges, neighbours, has_mean=True))
        best = _fit(Design(blocks), rows, scores, None, {}, TUNING.first_solves)

        for _ in range(TUNING.most_refinements):
            design = Design(blocks + self._strong_pairs(best, rows))
            refined = _fit(design, rows, scores, (best.predictor, best.link), best.penalties, TUNING.refinement_solves)
            if not _is_improvement(refined, best):
                break
            best = refined
            is_rough = best.residuals.var() > TUNING.rough_variance
            is_perfect = best.residuals.std() < TUNING.error_floor / 10
            if is_rough or is_perfect:
                break
        return best

    def _strong_pairs(self, surrogate: Surrogate, rows: Array) -> list[Block]:
        """A block for the pairs above the noise, if there are any, which frees them of their group's penalty."""
        effects, stderr = self._evidence(surrogate, rows).effects(surrogate.error_floor, largest_pair(surrogate.scores))
        n = len(effects)
        z_scores = np.triu(np.abs(effects) / stderr, 1).ravel()
        pairs = np.argsort(-z_scores, kind="stable")[: TUNING.most_strong_pairs]
        pairs = pairs[z_scores[pairs] > noise_threshold(n * (n - 1) // 2)]
        if len(pairs) == 0:
            return []
        return [adjacent_block("strong", self._layouts, self._edges, pairs)]

    def _evidence(self, surrogate: Surrogate, rows: Array) -> Evidence:
        slopes = surrogate.relative_slopes
        # A step has next to no slope at any sample, which would leave every pair without exposure.
        slopes += max(TUNING.step_slope - slopes.mean(), 0)
        fitted_pairs = surrogate.design.pair_effects(surrogate.effects)
        return self._instruments.evidence(rows, surrogate.residuals, slopes, fitted_pairs)


def _fit(
    design: Design,
    rows: Array,
    scores: Array,
    start: tuple[Array, Link] | None,
    penalties: Penalties,
    n_solves: int,
) -> Surrogate:
    """Fit the (m,) scores of some rows: by one step from `start`, an (m,) predictor and its link, or with no link."""
    if start is None:
        response = _rank_transformed(scores)
        weights = np.ones(len(scores))
    else:
        response, weights = _linearised(scores, *start)
    ridge = Ridge(design.matrix[rows], response, weights)
    for _ in range(n_solves):
        known = {**TUNING.first_penalties, **penalties}
        by_group = np.array([known.get(name, TUNING.first_penalty_of_means) for name in design.group_names], float)
        solution = ridge.solve(by_group[design.groups])
        penalties = dict(zip(design.group_names, solution.updated_penalties(design.groups).tolist(), strict=True))
    predictor = ridge.left_out_predictions(solution)
    link = fit_link(predictor, scores)
    return Surrogate(design, ridge, solution, penalties, predictor, link, scores, through_link=start is not None)


def _is_improvement(refined: Surrogate, best: Surrogate) -> bool:
    if best.through_link:
        return refined.beats(best)
    # The first step is judged leniently: where a fit through the link is as good, it is the sounder one.
    return not best.beats(refined)


def _r_squared(scores: Array, predictions: Array) -> float | None:
    if len(scores) == 0 or np.ptp(scores) == 0:
        return None
    return float(1 - np.mean((scores - predictions) ** 2) / scores.var())


def _rank_transformed(scores: Array) -> Array:
    """(m,) the scores, moved halfway to the normal scores of their ranks. That undoes much of any saturation."""
    ordered = np.sort(scores)
    midranks = (ordered.searchsorted(scores) + ordered.searchsorted(scores, "right")) / 2
    return (scores + ndtri(midranks / len(scores))) / 2


def _linearised(scores: Array, predictor: Array, link: Link) -> tuple[Array, Array]:
    """The (m,) working response and (m,) weights of a damped Gauss-Newton step through the link g.

    With weights w = g′(u)² + damping, the response is u + g′(u) (y − g(u)) / w.
    """
    slopes = link.slope(predictor)
    weights = slopes**2 + TUNING.damping * np.mean(slopes**2)
    response = predictor + slopes * (scores - link(predictor)) / weights
    return response, weights / weights.mean()
