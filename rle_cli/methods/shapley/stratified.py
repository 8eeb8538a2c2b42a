"""Means over permutations, with the references as strata."""

import numpy as np
from scipy.special import ndtri, stdtrit

from rle_cli.core import Array


class StratifiedMean:
    """The mean over references of the mean over each one's permutations, with its standard error.

    If u of the R references were used, this is a two-stage sample, and the variance is

        within / u + between · (1 / u − 1 / R).

    `within` is the mean variance of one reference's mean, and `between` the variance of the references' true means.
    """

    def __init__(self, references: Array, n_references: int) -> None:
        """From (p,) each permutation's reference. Those that were used are the first of all `n_references`."""
        self._references = references
        self._n_references = n_references
        self._counts = np.bincount(references)[:, None]
        self._by_reference = np.argsort(references, kind="stable")
        self._freedom = len(references) - len(self._counts)
        # Widened as Student's t asks, so that ± 1.96 errors covers 95% with few permutations too.
        self._widening = stdtrit(self._freedom, 0.975) / ndtri(0.975)

    def __call__(self, samples: Array, uncorrected: Array | None = None) -> tuple[Array, Array]:
        """(p, k) samples -> their (k,) mean and its (k,) error. `uncorrected` are they before a control variate."""
        counts = self._counts
        n_used = len(counts)
        means = self._sums(samples) / counts
        squares = self._squares(samples)
        # A reference with one permutation shows no spread of its own, and takes that of the others. It has no control
        # variate, so it takes the spread that they have without theirs.
        plain_squares = squares if uncorrected is None else self._squares(uncorrected)
        pooled_variance = plain_squares.sum(axis=0) / self._freedom
        variances = np.where(counts > 1, squares / np.maximum(counts - 1, 1), pooled_variance)
        within = np.mean(variances / counts, axis=0)
        between = 0
        if n_used > 1:
            between = (means.var(axis=0, ddof=1) - within).clip(0)
        variance = within / n_used + between * (1 / n_used - 1 / self._n_references)
        return means.mean(axis=0), self._widening * np.sqrt(variance)

    def with_floor(self, stderr: Array) -> Array:
        """(n,) the parts' errors, allowing for gains that no permutation happened to meet.

        A part may show no spread only because its few references had the input's own value. So each is given one more
        sample, with the mean variance of all the parts. Where no part's gains vary, the errors stay 0.
        """
        return np.sqrt(stderr**2 + np.mean(stderr**2) / len(self._references))

    def _squares(self, samples: Array) -> Array:
        """(p, k) -> (u, k) each reference's sum of squares about its own mean."""
        means = self._sums(samples) / self._counts
        return self._sums((samples - means[self._references]) ** 2)

    def _sums(self, samples: Array) -> Array:
        """(p, k) -> (u, k) each reference's sum."""
        starts = np.cumsum(self._counts) - self._counts[:, 0]
        return np.add.reduceat(samples[self._by_reference], starts)


def mean_of_others(samples: Array, references: Array) -> tuple[Array, Array]:
    """For (p, k) samples: the (p, k) mean over each one's reference's other samples, and (p, 1) whether it has any."""
    sums = np.zeros((references.max() + 1, samples.shape[1]))
    np.add.at(sums, references, samples)
    n_others = np.bincount(references)[references, None] - 1
    return (sums[references] - samples) / np.maximum(n_others, 1), n_others > 0
