"""What a method returns."""

from dataclasses import dataclass, field

from rle_cli.core.arrays import Array
from rle_cli.core.checks import Check
from rle_cli.core.interactions import Interactions
from rle_cli.notices import Notice


@dataclass(frozen=True)
class RegionEffects:
    """A picture's few large regions, and what each adds to the score."""

    slots: Array  # (H, W) each pixel's region; the last is the rest of the picture
    effects: Array  # (regions,)
    stderr: Array  # (regions,)
    fidelity: float  # the R² of the fit on samples that were left out


@dataclass(frozen=True)
class Estimate:
    """A method's findings for one target. The record documents the fields."""

    attributions: Array  # (n,)
    stderr: Array | None = None  # (n,)
    interactions: tuple[Interactions, ...] = ()
    baseline: float | None = None  # the score with every part masked
    fidelity: float | None = None
    agreement: dict[str, float | None] | None = None
    order_range: float | None = None
    exact: bool = False
    algorithm: str | None = None
    heatmap: Array | None = None  # (H, W)
    map_stands_out: bool = False  # whether the heat map's own calls show more than noise
    regions: RegionEffects | None = None
    checks: tuple[Check, ...] = ()
    samples: dict[str, Array] = field(default_factory=dict)  # what samples.npz stores, for a refit
    notices: tuple[Notice, ...] = ()
