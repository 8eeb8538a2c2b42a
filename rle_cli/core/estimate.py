"""What a method answers."""

from dataclasses import dataclass, field

from rle_cli.core.arrays import Array
from rle_cli.core.interactions import Interactions
from rle_cli.notices import Notice


@dataclass(frozen=True)
class Estimate:
    """For one target. The record documents the fields."""

    attributions: Array
    stderr: Array | None = None
    interactions: tuple[Interactions, ...] = ()
    baseline: float | None = None
    fidelity: float | None = None
    agreement: dict[str, float | None] | None = None
    exact: bool = False
    heatmap: Array | None = None
    samples: dict[str, Array] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()
