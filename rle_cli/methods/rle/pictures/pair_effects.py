"""The even half of the fit: what regions add in pairs.

    even(s) = a level for each fill + ¼ Σ pairᵣₜ · uᵣ · uₜ,    pairᵣₜ ~ N(0, σ² vᵣ vₜ).

uᵣ runs from −1 to 1 with the share of region r that is present, so masks that cut through regions count too. pairᵣₜ is
then f(both) − f(one) − f(other) + f(neither), on average over the other regions and the fills. The relevance vᵣ grows
with a region's own effect: one that does nothing alone seldom does much in a pair.
"""

from dataclasses import dataclass

import numpy as np

from rle_cli.core import Array
from rle_cli.estimators.regression.bayesian import BayesianFit
from rle_cli.methods.rle.pictures.masks import Masks, indicators
from rle_cli.methods.rle.pictures.own_effects import likeliest_fit
from rle_cli.methods.rle.pictures.tuning import TUNING


@dataclass(frozen=True)
class PairEffects:
    """One target's posterior. Only the k pairs of the most relevant regions have a term."""

    fit: BayesianFit
    members: Array  # (k, 2) regions
    relevance: Array  # (n,) √v

    def between(self, shares: Array) -> tuple[Array, Array, Array]:
        """The (j, 2) members, (j,) values and (j,) errors of all pairs of some pieces, such as patches.

        `shares` is (pieces, n), how much of each region lies in each. A pair with no term adds its prior's variance.
        """
        in_first, in_second = shares.T[self.members.T].transpose(0, 2, 1)  # each (pieces, k)
        rows = [
            self._read(in_first[piece] * in_second[piece + 1 :] + in_second[piece] * in_first[piece + 1 :])
            for piece in range(len(shares) - 1)
        ]
        values, errors = np.concatenate(rows, axis=1)

        unfitted = self.fit.prior_variance * np.outer(self.relevance, self.relevance) ** 2
        fitted = np.unique(self.members)
        unfitted[np.ix_(fitted, fitted)] = 0
        np.fill_diagonal(unfitted, 0)
        cells = np.triu_indices(len(shares), 1)
        variances = errors**2 + (shares**2 @ unfitted @ shares.T**2)[cells]
        return np.column_stack(cells), values, np.sqrt(variances)

    def freedom(self, of_regions: Array) -> int:
        """Of the errors. They rest on the masks of whole regions, which (m,) marks, so the others are not counted.

        With more pairs than masks, hardly any are left to the noise. But the errors are then the prior's, whose
        variance all the masks tell.
        """
        return max(round((1 - self.fit.leverage[of_regions]).sum()), int(of_regions.sum()) // 2, 1)

    def _read(self, weights: Array) -> tuple[Array, Array]:
        """The (r,) values and errors of (r, k) weighted sums of the pairs."""
        contrasts = np.zeros((len(weights), len(self.fit.coefficients)))
        contrasts[:, : len(self.members)] = weights * self.relevance[self.members].prod(axis=1)
        return contrasts @ self.fit.coefficients, self.fit.stderr(contrasts)


def fit_pairs(masks: Masks, overlaps: Array, own_effects: Array) -> PairEffects:
    """From one target's masks, the regions' (n, c) overlaps with the superpixels, and their (n,) own effects."""
    sizes = np.abs(own_effects)
    leading = np.sort(np.argsort(-sizes, kind="stable")[: TUNING.most_paired_regions])
    relevance = np.sqrt(sizes / (sizes.max() or 1) + TUNING.idle_relevance / len(sizes))
    members = leading[np.column_stack(np.triu_indices(len(leading), 1))]

    balances = masks.signs @ overlaps.T  # (m, n) each region's area that is present, less its area that is masked
    presence = balances / overlaps.sum(axis=1)
    terms = (presence * relevance)[:, members].prod(axis=2) / 4

    # Cutting through a region has effects that are no pairs of regions: its own curvature, and that of the area.
    cuts = ~masks.of_regions[:, None]
    strongest = np.argsort(-sizes, kind="stable")[: TUNING.most_curved_regions]
    curvatures = np.column_stack([presence[:, strongest], balances.sum(axis=1)]) ** 2
    levels = indicators(2 * masks.fills.astype(int) + masks.of_regions)
    free_terms = np.hstack([levels, np.where(cuts, curvatures, 0)])
    return PairEffects(likeliest_fit(terms, free_terms, masks.even, masks.of_regions), members, relevance)
