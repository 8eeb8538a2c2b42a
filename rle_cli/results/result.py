"""A record with the arrays that are stored beside it."""

from dataclasses import dataclass, field
from typing import Any

from rle_cli.core import Array
from rle_cli.results.record import Record
from rle_cli.results.witness import Witness


@dataclass(frozen=True)
class Result:
    record: Record
    picture: Array | None = None  # (H, W, 3), as the model saw it
    heatmap: Array | None = None  # (H, W)
    samples: dict[str, Array] = field(default_factory=dict)
    seconds: float = 0.0
    regions: Any = None  # (H, W) each pixel's index in the record's regions
    witness: Witness | None = None  # only for a model that its files do not identify
