"""Fitting the surrogate of a grid's shuffles: a sum of own effects and pair effects, passed through a link."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from rle_cli.core import Array
from rle_cli.methods.regression import Ridge, Solution
from rle_cli.methods.rle.adjacency import pair_ids
from rle_cli.methods.rle.link import Link, fit_link
from rle_cli.methods.rle.pair_effects import Evidence, Instruments
from rle_cli.methods.rle.shuffles import distinct_rows
from rle_cli.methods.rle.terms import Block, Design, adjacent_block, own_blocks, word_blocks
from rle_cli.stats import noise_threshold

# No error is reported below this share of the scores' spread. On a model that the surrogate fits
# perfectly, what is left of the penalty would otherwise stand out as pairs.
_ERROR_FLOOR = 2e-3
_FIRST_PENALTIES = {"count": 10, "present": 10, "home": 20, "neighbours": 60, "strong": 1}
_OTHER_PENALTY = 100
_MOST_STRONG_PAIRS = 30
_HELD_OUT_EVERY = 5
_FEWEST_TO_HOLD_OUT = 25
_MOST_REFINEMENTS = 10
_LEAST_GAIN = 0.02
_DAMPING = 0.02
# A rule or a hard label bends the link into a step. Its samples lie on plateaus, where the
# coefficients can move without a residual to show it, so errors get a higher floor.
_STEP_ERROR_FLOOR = 0.05
_LEAST_MEAN_GAIN = 0.5
# Shares of the scores' variance. Repeated steps through the link of a rough fit chase its noise,
# which left-out errors no longer show.
_ROUGH = 0.2
_CLOSE = 0.05


_Prior = dict[str, float]  # each block's penalty


@dataclass(frozen=True)
class Surrogate:
    """A fit to scores of unit variance."""

    design: Design
    ridge: Ridge
    solution: Solution
    prior: _Prior
    left_out: Array  # each sample's index by the fit without it
    link: Link
    scores: Array
    through_link: bool

    @property
    def residuals(self) -> Array:
        """The errors of the left-out predictions."""
        return self.scores - self.link(self.left_out)

    @property
    def mean_slope(self) -> float:
        return self.link.overall_slope(self.left_out)

    @property
    def gains(self) -> Array:
        """The link's slope at each sample, as a share of the mean slope."""
        return self.link.slope(self.left_out) / self.mean_slope

    @property
    def is_step(self) -> bool:
        on_plateaus = self.gains.mean() < _LEAST_MEAN_GAIN and self.residuals.var() < _CLOSE
        return bool(on_plateaus or (self.link.height and len(np.unique(self.scores)) == 2))

    @property
    def error_floor(self) -> float:
        return _STEP_ERROR_FLOOR if self.is_step else _ERROR_FLOOR

    @property
    def effects(self) -> Array:
        """The coefficients as average effects on the score."""
        return self.mean_slope * self.solution.coefficients

    def stderr(self, readers: Array) -> Array:
        """The errors of `effects @ readers`."""
        return np.maximum(self.mean_slope * self.ridge.stderr(self.solution, self.left_out, readers), self.error_floor)


class SurrogateFitter:
    def __init__(self, layouts: Array, rates: Array, edges: Array, ordered: bool) -> None:
        self.distinct, copy_of = distinct_rows(layouts)
        self._layouts, self._edges, self._ordered = layouts[self.distinct], edges, ordered
        self._instruments = Instruments(layouts, rates, self._layouts, copy_of, edges, ordered)

    def fit(self, scores: Array) -> tuple[Surrogate, Evidence, float | None]:
        """The surrogate for the distinct layouts' scores, its evidence on pairs, and its fidelity.

        Every choice is made without each fifth layout; those give the fidelity, and then join in.
        """
        everything = np.arange(len(scores))
        held_out = (everything % _HELD_OUT_EVERY == _HELD_OUT_EVERY - 1) & (len(scores) >= _FEWEST_TO_HOLD_OUT)
        rows = everything[~held_out]
        best = self._choose(rows, scores[rows])
        index = best.ridge.predict(best.solution, best.design.matrix)
        fidelity = None
        if held_out.any() and np.ptp(scores[held_out]) > 0:
            fidelity = float(1 - np.mean((scores - best.link(index))[held_out] ** 2) / scores[held_out].var())
        index[rows] = best.left_out
        start = (index, best.link) if best.through_link else None
        final = self._solve(best.design, everything, scores, start, best.prior, rounds=1)
        return final, self._evidence(final, everything), fidelity

    def _choose(self, rows: Array, scores: Array) -> Surrogate:
        """Own effects and the link go first, so that pair terms cannot take the link's work."""
        n = self._layouts.shape[1]
        neighbours = pair_ids(self._edges[:, 0], self._edges[:, 1], n)
        blocks = own_blocks(self._layouts) + (word_blocks(self._layouts, self._edges) if self._ordered else [])
        blocks.append(adjacent_block("neighbours", self._layouts, self._edges, neighbours, has_mean=True))
        first = self._solve(Design(blocks), rows, scores, None, {}, rounds=4)
        return self._refine(first, blocks, rows, scores)

    def _refine(self, best: Surrogate, blocks: list[Block], rows: Array, scores: Array) -> Surrogate:
        for _ in range(_MOST_REFINEMENTS):
            design = Design(blocks + self._strong_pairs(best, rows))
            refined = self._solve(design, rows, scores, (best.left_out, best.link), best.prior, rounds=2)
            # The first step is judged leniently: where the link is as good, it is the sounder fit.
            if not (_beats(refined, best) if best.through_link else not _beats(best, refined)):
                break
            best = refined
            if best.residuals.var() > _ROUGH:
                break
            if best.residuals.std() < _ERROR_FLOOR / 10:
                break
        return best

    def _solve(
        self, design: Design, rows: Array, scores: Array, start: tuple[Array, Link] | None, prior: _Prior, rounds: int
    ) -> Surrogate:
        """One step through the link from `start`, an index and its link, or a fit with no link yet."""
        ridge = Ridge(design.matrix[rows], *(_linearised(scores, *start) if start else _rank_transformed(scores)))
        solution, prior = self._tune(design, ridge, prior, rounds)
        left_out = ridge.left_out(solution)
        return Surrogate(design, ridge, solution, prior, left_out, fit_link(left_out, scores), scores, bool(start))

    def _tune(self, design: Design, ridge: Ridge, prior: _Prior, rounds: int) -> tuple[Solution, _Prior]:
        for _ in range(rounds):
            penalties = [(_FIRST_PENALTIES | prior).get(name, _OTHER_PENALTY) for name in design.group_names]
            solution = ridge.solve(np.array(penalties, dtype=float)[design.groups])
            prior = dict(zip(design.group_names, solution.likeliest_penalties(design.groups).tolist(), strict=True))
        return solution, prior

    def _strong_pairs(self, surrogate: Surrogate, rows: Array) -> list[Block]:
        """Terms of their own for pairs above the noise, free of their group's penalty."""
        effects, stderr = self._evidence(surrogate, rows).either_order().effects(surrogate.error_floor)
        n = len(effects)
        strength = np.triu(np.abs(effects) / stderr, 1).ravel()
        cells = np.argsort(-strength, kind="stable")[:_MOST_STRONG_PAIRS]
        cells = cells[strength[cells] > noise_threshold(n * (n - 1) // 2)]
        return [adjacent_block("strong", self._layouts, self._edges, cells)] if len(cells) else []

    def _evidence(self, surrogate: Surrogate, rows: Array) -> Evidence:
        adjacent, order = (
            surrogate.design.pair_matrix(names, surrogate.effects) for names in (("neighbours", "strong"), ("order",))
        )
        slopes = surrogate.gains
        slopes += max(_LEAST_MEAN_GAIN - slopes.mean(), 0)
        return self._instruments.evidence(rows, surrogate.residuals, slopes, adjacent + adjacent.T + order - order.T)


def _beats(one: Surrogate, other: Surrogate) -> bool:
    return bool(np.mean(one.residuals**2) < (1 - _LEAST_GAIN) * np.mean(other.residuals**2))


def _rank_transformed(scores: Array) -> tuple[Array, Array]:
    """A response and weights that undo saturation before any link is known: the scores, moved
    halfway to the normal scores of their ranks."""
    ordered = np.sort(scores)
    ranks = (ordered.searchsorted(scores) + ordered.searchsorted(scores, "right")) / 2
    return (scores + ndtri(ranks / len(scores))) / 2, np.ones(len(scores))


def _linearised(scores: Array, index: Array, link: Link) -> tuple[Array, Array]:
    """The response and weights of a damped Gauss-Newton step through the link."""
    slopes = link.slope(index)
    weights = slopes**2 + _DAMPING * np.mean(slopes**2)
    return index + slopes * (scores - link(index)) / weights, weights / weights.mean()
