"""Small statistics that methods, results and evaluations share."""

from statistics import NormalDist

import numpy as np

from rle_cli.core import Array

# The chance that a family of null effects shows any as real. Text has two families of pairs, and
# the errors are estimates, so this sits well under the 5% that rle promises for a whole run.
FALSE_ALARM_RATE = 0.01


def noise_threshold(tests: int, rate: float = FALSE_ALARM_RATE) -> float:
    """How many standard errors an effect needs to stand out among `tests` of them (Bonferroni, two-sided)."""
    return -NormalDist().inv_cdf(rate / (2 * max(tests, 1)))


def t_threshold(freedom: int, rate: float = FALSE_ALARM_RATE) -> float:
    """The value that Student's t exceeds with that chance (one-sided)."""
    from scipy.special import stdtrit

    return -float(stdtrit(freedom, rate))


def above_noise(values: Array, stderr: Array, freedom: int | None = None) -> Array:
    """(k,) which of a family of k effects stand out: by Student's t, if the errors have few degrees of freedom."""
    if freedom is None:
        return np.abs(values) > noise_threshold(values.size) * stderr
    return np.abs(values) > t_threshold(freedom, FALSE_ALARM_RATE / (2 * values.size)) * stderr


def upper_triangle(matrix: Array) -> Array:
    """(n (n − 1) / 2,) the cells above the diagonal of an (n, n) matrix, row by row."""
    return matrix[np.triu_indices(len(matrix), 1)]


def correlation(a: Array, b: Array) -> float | None:
    """Pearson's r of two (k,) vectors, or None where it is undefined."""
    if len(a) < 2 or np.ptp(a) == 0 or np.ptp(b) == 0:
        return None
    return float(np.corrcoef(a, b)[0, 1])


def mean_and_error(values: Array | list[float]) -> tuple[float | None, float | None]:
    """The mean of (k,) values and its standard error, s / √k. Each is None where there are too few values."""
    count = len(values)
    if count == 0:
        return None, None
    mean = float(np.mean(values))
    if count == 1:
        return mean, None
    return mean, float(np.std(values, ddof=1) / np.sqrt(count))
