"""Small statistics that methods, results and evaluations share."""

from statistics import NormalDist

import numpy as np

from rle_cli.core import Array

# The chance that a family of null effects shows any as real. Text has two families of pairs, and
# the errors are estimates, so this sits well under the 5% that rle promises for a whole run.
FALSE_ALARM_RATE = 0.01


def noise_threshold(tests: int, rate: float = FALSE_ALARM_RATE) -> float:
    """How many standard errors an effect must reach among `tests` (Bonferroni, two-sided)."""
    return -NormalDist().inv_cdf(rate / (2 * max(tests, 1)))


def t_threshold(freedom: int, rate: float = FALSE_ALARM_RATE) -> float:
    """The value that Student's t exceeds with that chance (one-sided)."""
    from scipy.special import stdtrit

    return -float(stdtrit(freedom, rate))


def above_noise(values: Array, stderr: Array, freedom: int | None = None) -> Array:
    """Which of a family of effects stand out: by Student's t, if the errors have few degrees of freedom."""
    if freedom is None:
        return np.abs(values) > noise_threshold(values.size) * stderr
    return np.abs(values) > t_threshold(freedom, FALSE_ALARM_RATE / (2 * values.size)) * stderr


def upper_triangle(matrix: Array) -> Array:
    return matrix[np.triu_indices(len(matrix), 1)]


def correlation(a: Array, b: Array) -> float | None:
    """Pearson's r, or None where it is undefined."""
    if len(a) < 2 or np.ptp(a) == 0 or np.ptp(b) == 0:
        return None
    return float(np.corrcoef(a, b)[0, 1])


def mean_and_error(values: Array | list[float]) -> tuple[float | None, float | None]:
    count = len(values)
    mean = float(np.mean(values)) if count else None
    return mean, float(np.std(values, ddof=1) / np.sqrt(count)) if count > 1 else None
