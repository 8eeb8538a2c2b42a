"""Each cell's effect, by Gaussian-process regression of the scores on which cells were covered."""

import numpy as np
from scipy.linalg import cholesky, eigh, inv

from rle_cli.core import Array, region_means
from rle_cli.methods.rle.pictures.cells import Cells

_REACH = 0.07
_OWN_VARIANCE = 0.05
_HINT_VARIANCE = 0.15
_NUISANCE_PENALTY = 0.05
# As multiples of the mean eigenvalue.
_PENALTIES = np.geomspace(1e-3, 1e2, 31)


class CellRegression:
    """The prior: near cells of like colour matter alike, and three hints may count, with weights
    that the data decides: the grid's map, edges, and distance from the centre."""

    def __init__(self, cells: Cells, grid_map: Array) -> None:
        self._areas = cells.areas
        off_centre = np.linalg.norm(cells.places - 0.5, axis=1)
        hints = [region_means(plane, cells.slots) for plane in (grid_map, cells.edge_strength)] + [off_centre]
        standard = np.column_stack([standardised(hint) for hint in hints])
        prior = cells.likeness(_REACH) + _OWN_VARIANCE * np.eye(len(standard)) + _HINT_VARIANCE * standard @ standard.T
        self._root = cholesky(prior, lower=True)

    def effects(self, covered: Array, fills: Array, scores: Array, paired: bool = True) -> tuple[Array, float]:
        """(c,) what covering each cell costs the score, per share of the picture, beside the mean cell;
        and the log of how much likelier the scores are with these effects than with none.

        `paired`: each set is followed by its complement, and only their difference is fitted. What they share
        says nothing about single cells, and counting it would understate the noise."""
        nuisance = _nuisance(covered @ self._areas, fills)
        columns = np.column_stack([covered @ (self._areas[:, None] * self._root), -scores])
        columns -= columns.mean(axis=0)
        if paired:
            nuisance, columns = (nuisance[::2] - nuisance[1::2]) / 2, (columns[::2] - columns[1::2]) / 2
        shared, own = nuisance.T @ columns, nuisance.T @ nuisance
        inverse = inv(own + _NUISANCE_PENALTY * np.eye(len(own)))
        gram = columns.T @ columns - shared.T @ inverse @ shared
        freedom = max(len(columns) - paired * np.trace(inverse @ own), 1)
        coefficients, evidence = _likeliest_ridge(gram[:-1, :-1], gram[:-1, -1], gram[-1, -1], freedom)
        effects = self._root @ coefficients
        return effects - effects @ self._areas, evidence


def standardised(values: Array) -> Array:
    return (values - values.mean()) / (values.std() or 1)


def _nuisance(share: Array, fills: Array) -> Array:
    """What moves the score wherever the cover lies: how much is covered, and with what."""
    powers = (2 * share[:, None] - 1) ** np.arange(1, 4)
    terms = np.hstack([powers, share[:, None] * (fills[:, None] == np.unique(fills))])
    return terms - terms.mean(axis=0)


def _likeliest_ridge(gram: Array, moments: Array, total: float, count: float) -> tuple[Array, float]:
    """Ridge coefficients at the penalty that makes the scores likeliest, and the log likelihood that they gain."""
    if total <= 0:
        return np.zeros(len(gram)), 0.0
    values, vectors = eigh(gram, driver="evd")
    values, turned = np.maximum(values, 0), vectors.T @ moments
    penalties = _PENALTIES[:, None] * values.mean()
    misfits = np.maximum(total - (turned**2 / (values + penalties)).sum(axis=1), 1e-12 * total)
    deviances = count * np.log(misfits / total) + np.log1p(values / penalties).sum(axis=1)
    return vectors @ (turned / (values + penalties[deviances.argmin()])), float(-deviances.min() / 2)
