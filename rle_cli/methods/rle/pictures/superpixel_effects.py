"""Each superpixel's effect, by Gaussian-process regression of the scores on which superpixels were masked.

    score = level − Σᵢ maskedᵢ · areaᵢ · effectᵢ + nuisance,    effects ~ N(0, σ² K).

K says that near superpixels of like colour matter alike. It also lets three hints count, with weights that the data
decide: the grid's map, edges, and the distance from the centre. With K = L Lᵀ and effects = L β, this is a ridge
regression for β.
"""

import numpy as np
from scipy.linalg import cholesky, inv

from rle_cli.core import Array, region_means
from rle_cli.estimators.regression.ridge import ridge_of_highest_evidence
from rle_cli.methods.rle.pictures.superpixels import Superpixels
from rle_cli.methods.rle.pictures.tuning import TUNING


class SuperpixelRegression:
    """The prior for one picture and target, which can be fitted to any samples."""

    def __init__(self, superpixels: Superpixels, grid_map: Array) -> None:
        """`grid_map` is (H, W) the smoothed attributions of the grid."""
        self._areas = superpixels.areas
        hints = [
            region_means(grid_map, superpixels.labels),
            region_means(superpixels.edge_strength, superpixels.labels),
            np.linalg.norm(superpixels.centres - 0.5, axis=1),
        ]
        hint_terms = np.column_stack([standardised(hint) for hint in hints])
        covariance = (
            superpixels.similarity(TUNING.length_scale)
            + TUNING.own_variance * np.eye(len(self._areas))
            + TUNING.hint_variance * hint_terms @ hint_terms.T
        )
        self._root = cholesky(covariance, lower=True)

    def effects(self, masked: Array, references: Array, scores: Array) -> tuple[Array, float]:
        """Fit (m, c) masks, their (m,) references and their (m,) scores. Each mask is followed by its complement.

        Returns (c,) what masking each superpixel costs the score, per share of the picture and beside the mean
        superpixel; and the log of how much likelier the scores are with these effects than with none.
        """
        terms_and_response = np.column_stack([masked @ (self._areas[:, None] * self._root), -scores])
        terms_and_response -= terms_and_response.mean(axis=0)
        # What a mask and its complement share says nothing about single superpixels, and counting it would understate
        # the noise. So only their difference is fitted.
        columns = _half_differences(terms_and_response)
        nuisance = _half_differences(_nuisance_terms(masked @ self._areas, references))

        # The nuisance terms are projected out of the Gram matrix, and take their degrees of freedom with them.
        overlaps = nuisance.T @ columns
        nuisance_gram = nuisance.T @ nuisance
        inverse = inv(nuisance_gram + TUNING.nuisance_penalty * np.eye(len(nuisance_gram)))
        gram = columns.T @ columns - overlaps.T @ inverse @ overlaps
        freedom = max(len(columns) - np.trace(inverse @ nuisance_gram), 1)

        coefficients, evidence = ridge_of_highest_evidence(gram, freedom)
        effects = self._root @ coefficients
        return effects - effects @ self._areas, evidence


def standardised(values: Array) -> Array:
    """The same shape, with mean 0 and, unless all are equal, standard deviation 1."""
    return (values - values.mean()) / (values.std() or 1)


def _half_differences(rows: Array) -> Array:
    """(m, k) -> (m / 2, k): half of each row less the next."""
    return (rows[::2] - rows[1::2]) / 2


def _nuisance_terms(masked_shares: Array, references: Array) -> Array:
    """(m, k) what moves the score wherever the mask lies: a cubic in the area masked, and that area by reference."""
    cubic = (2 * masked_shares[:, None] - 1) ** np.arange(1, 4)
    by_reference = np.where(references[:, None] == np.unique(references), masked_shares[:, None], 0.0)
    terms = np.hstack([cubic, by_reference])
    return terms - terms.mean(axis=0)
