"""What a method answers."""

from dataclasses import dataclass, field

from rle_cli.core.arrays import Array
from rle_cli.core.checks import Check
from rle_cli.core.interactions import Interactions
from rle_cli.notices import Notice


@dataclass(frozen=True)
class RegionEffects:
    slots: Array  # (H, W) each pixel's region; the last is the rest of the picture
    effects: Array
    stderr: Array
    fidelity: float


@dataclass(frozen=True)
class Estimate:
    """For one target. The record documents the fields."""

    attributions: Array
    stderr: Array | None = None
    interactions: tuple[Interactions, ...] = ()
    baseline: float | None = None
    fidelity: float | None = None
    agreement: dict[str, float | None] | None = None
    order_range: float | None = None
    exact: bool = False
    algorithm: str | None = None
    heatmap: Array | None = None
    map_stands_out: bool = False  # whether the heat map's own calls show more than noise
    regions: RegionEffects | None = None
    checks: tuple[Check, ...] = ()
    samples: dict[str, Array] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()
