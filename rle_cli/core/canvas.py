"""A picture as a method gets it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rle_cli.core.arrays import Array
from rle_cli.core.checks import Prediction
from rle_cli.core.geometry import Grid

# (m, n) layouts -> (m, targets) scores
ScoreLayouts = Callable[[Array], Array]
# One edited input, or None for the untouched one -> a prediction for each target; none if the model has no classes.
Predict = Callable[[Any], list[Prediction]]


@dataclass(frozen=True)
class NamedRegions:
    """Regions that cover a picture. None is empty, and no two have one name."""

    slots: Array  # (H, W) each pixel's index into `names`
    names: list[str]  # if some pixels lie in none of the user's regions, the last is REST


@dataclass(frozen=True)
class Canvas:
    """A picture that a method may segment and mask in its own way."""

    picture: Array  # (H, W, 3) uint8
    grid: Grid
    # ((H, W) each pixel's segment, (k, H, W, 3) references) -> a function that scores layouts of those segments
    segment_scorer: Callable[[Array, Sequence[Array] | Array], ScoreLayouts]
    score_pictures: Callable[[Array], Array]  # (m, H, W, 3) -> (m, targets)
    predict: Predict  # takes (1, H, W, 3)
    given_regions: NamedRegions | None = None  # from --regions
