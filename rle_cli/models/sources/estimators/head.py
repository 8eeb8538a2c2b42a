"""The part of an estimator that is explained."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rle_cli.settings import Scores


@dataclass(frozen=True)
class Head:
    predict: Callable[[Any], Any]
    labels: list[str] | None
    scores: Scores
    decide: Callable[[Any], int | None] | None = None  # one row -> its class by the estimator's own rule
    default_target: int | None = None
