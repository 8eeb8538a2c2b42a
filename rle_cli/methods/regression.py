"""Linear fits with errors: weighted ridge regression with penalties from the data, and plain least squares."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, cholesky, lapack

from rle_cli.core import Array

_ROWS_AT_ONCE = 4096
_PENALTY_RANGE = (1e-5, 1e5)


@dataclass(frozen=True)
class Solution:
    coefficients: Array  # (p,)
    root: Array  # (p, p) triangular; rootᵀ root is the inverse of the penalised Gram matrix
    freedom: Array  # (p,) how much of each coefficient comes from the data, from 0 to 1
    noise: float

    def likeliest_penalties(self, groups: Array) -> Array:
        """MacKay's update: each group's penalty moves toward the one that makes the data likeliest."""
        size = np.bincount(groups, self.coefficients**2)
        return np.clip(self.noise * np.bincount(groups, self.freedom) / (size + 1e-300), *_PENALTY_RANGE)


class Ridge:
    """The Gram matrix is made once, so trying other penalties does not touch the samples."""

    def __init__(self, terms: Array, response: Array, weights: Array) -> None:
        self._terms, self._weights = terms, weights
        self._centres = np.einsum("i,ij->j", weights, terms) / weights.sum()
        self._level = float(np.average(response, weights=weights))
        self._response = response - self._level
        self._gram, self._moments = np.zeros((terms.shape[1],) * 2), np.zeros(terms.shape[1])
        for rows, centred in self._chunks():
            self._moments += (weights * self._response)[rows] @ centred
            centred *= np.sqrt(weights[rows, None])
            self._gram += centred.T @ centred

    def solve(self, penalties: Array) -> Solution:
        lower = cholesky((self._gram + np.diag(penalties)).T, lower=True, overwrite_a=True, check_finite=False)
        root = lapack.dtrtri(lower, lower=1, overwrite_c=1)[0]
        coefficients = root.T @ (root @ self._moments)
        freedom = 1 - penalties * np.einsum("ij,ij->j", root, root)
        misfit = self._weights @ self._response**2 - coefficients @ (self._moments + penalties * coefficients)
        return Solution(coefficients, root, freedom, max(misfit, 0) / max(len(self._terms) - 1 - freedom.sum(), 1))

    def predict(self, solution: Solution, terms: Array) -> Array:
        # Unlike @, einsum makes no float copy of the terms.
        return np.einsum("ij,j->i", terms, solution.coefficients) + self._level - self._centres @ solution.coefficients

    def left_out(self, solution: Solution) -> Array:
        """Each sample's prediction by the fit without it."""
        leverage = self._weights / self._weights.sum()
        for rows, centred in self._chunks():
            whitened = blas.dtrmm(1.0, solution.root, centred.T, lower=1, overwrite_b=1)
            leverage[rows] += self._weights[rows] * np.einsum("ij,ij->j", whitened, whitened)
        response = self._response + self._level
        return response - (response - self.predict(solution, self._terms)) / np.maximum(1 - leverage, 1e-6)

    def stderr(self, solution: Solution, left_out: Array, readers: Array) -> Array:
        """Jackknife errors of `coefficients @ readers`, which hold under uneven noise."""
        influence = solution.root.T @ (solution.root @ readers)
        pulls = self._weights * (self._response + self._level - left_out)
        return np.sqrt(sum(pulls[rows] ** 2 @ (centred @ influence) ** 2 for rows, centred in self._chunks()))

    def _chunks(self) -> Iterator[tuple[slice, Array]]:
        for start in range(0, len(self._terms), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            yield rows, self._terms[rows] - self._centres


@dataclass(frozen=True)
class LeastSquares:
    coefficients: Array
    stderr: Array
    left_out: Array  # each sample's residual from the fit without it
    freedom: int


def least_squares(terms: Array, response: Array) -> LeastSquares:
    """With HC2 errors (MacKinnon and White, 1985), which hold under uneven noise."""
    influence = np.linalg.pinv(terms)
    coefficients = influence @ response
    residuals, room = response - terms @ coefficients, np.maximum(1 - np.einsum("ij,ji->i", terms, influence), 1e-9)
    stderr = np.sqrt(influence**2 @ (residuals**2 / room))
    return LeastSquares(coefficients, stderr, residuals / room, round(room.sum()))
