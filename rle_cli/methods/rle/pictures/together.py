"""The masks that leave every region whole. They tell most about the regions' effects and pairs.

Few regions have few coalitions, so all are tried under one fill before the next fill's turn. The first is the checks'
own, so what the picture loses without each region alone comes free.
"""

import numpy as np

from rle_cli.core import Array, ScoreLayouts, layouts_of
from rle_cli.estimators.coalitions import collect_rows
from rle_cli.estimators.enumeration import numbered_coalitions
from rle_cli.methods.rle.pictures.references import MEAN, REGION_FILLS
from rle_cli.methods.rle.pictures.tuning import TUNING


def draw_coalitions(n_regions: int, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Up to `count` (m, n) coalitions and their (m,) fills. Each stands for its complement too."""
    n_distinct = 2 ** (n_regions - 1)
    if is_enumerated(n_regions, count):
        # These numbers leave the last region out, and the complements have it.
        numbers = np.concatenate([rng.permutation(n_distinct) for _ in REGION_FILLS])[:count]
        return numbered_coalitions(numbers, n_regions), np.repeat(REGION_FILLS, n_distinct)[:count]

    def draw(size: int) -> Array:
        drawn = rng.random((size, n_regions)) < 0.5
        return drawn ^ drawn[:, -1:]

    none = np.zeros((0, n_regions), dtype=bool)
    coalitions = collect_rows(none, draw, count, distinct=count <= n_distinct)
    return coalitions, np.resize(REGION_FILLS[: TUNING.fills_for_many_regions], count)


def is_enumerated(n_regions: int, count: int) -> bool:
    """Whether so many masks hold every coalition under two fills, which is the least that shows what the fill does."""
    return 2 * 2 ** (n_regions - 1) <= count


def losses_alone(score: ScoreLayouts, removed: Array) -> Array:
    """(k, targets) what the whole picture's score loses without each of (k, n) sets of regions."""
    whole = np.ones((1, removed.shape[1]), dtype=bool)
    scores = score(layouts_of(np.vstack([whole, ~removed]), MEAN))
    return scores[0] - scores[1:]
