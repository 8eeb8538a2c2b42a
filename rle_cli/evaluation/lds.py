"""The linear datamodeling score (Park et al., 2023), as ContextCite (Cohen-Wang et al., 2024) applies it to parts."""

from rle_cli.core import Array
from rle_cli.estimators import streams
from rle_cli.evaluation.tuning import TUNING
from rle_cli.stats import correlation


def fresh_coalitions(n_parts: int, seed: int) -> Array:
    """(150, n) coalitions that each lack a random quarter of the parts. No method draws from this stream."""
    n_deleted = max(round(TUNING.lds_deleted_share * n_parts), 1)
    ranks = streams.LDS_COALITIONS.generator(seed).random((TUNING.lds_samples, n_parts)).argsort(axis=1)
    return ranks >= n_deleted


def lds(coalitions: Array, scores: Array, attributions: Array) -> float | None:
    """Spearman's correlation of the (m,) scores of (m, n) coalitions with the sums of their (n,) attributions."""
    from scipy.stats import rankdata  # slow to import

    return correlation(rankdata(coalitions @ attributions), rankdata(scores))
