"""What a model's outputs are: their kind and their labels, judged for each input from its own outputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rle_cli.core import Array
from rle_cli.errors import InputError, UsageError
from rle_cli.notices import Notice
from rle_cli.settings import Scores

_ASSUMED: dict[Scores, str] = {
    "raw": "Its one number was explained as it is; for a logit or a probability, give --scores.",
    "probabilities": "They were taken as probabilities; --scores confirms or changes that.",
    "logits": "They were taken as logits, and softmax was applied; if they are independent probabilities or other "
    "scores, give --scores.",
}


@dataclass(frozen=True)
class Reading:
    """What a model's outputs are taken to be."""

    scores: Scores
    labels: Sequence[str]
    width: int  # how many numbers the model returns for an input
    assumed: bool = False
    sums_to_one: bool = False

    @classmethod
    def of(cls, outputs: Array, scores: Scores | None, labels: Sequence[str] | None) -> "Reading":
        """`scores` and `labels` are what the model or the user has stated; the rest is judged from `outputs`."""
        width = outputs.shape[1]
        if not labels:
            labels = ["output"] if width == 1 else [str(index) for index in range(width)]
        if len(labels) != width and (len(labels), width) != (2, 1):
            raise UsageError(f"there are {len(labels)} labels, but the model returns {width} classes")
        summed = width > 1 and _sum_to_one(outputs)
        if len(labels) == 1:
            guess: Scores = "raw"
        else:
            guess = "probabilities" if _within_0_to_1(outputs) and (summed or width == 1) else "logits"
        return cls(scores or guess, labels, width, scores is None, summed)

    @property
    def notices(self) -> tuple[Notice, ...]:
        """What was assumed, if anything."""
        if not self.assumed:
            return ()
        taken = _ASSUMED[self.scores]
        if len(self.labels) > self.width:
            kind = "logit" if self.scores == "logits" else "probability"
            taken = f"Its one number was taken as the {kind} of {self.labels[1]!r}; --scores confirms or changes that."
        return (Notice("assumed-scores", f"The model does not say what its outputs are. {taken}"),)

    def by_class(self, outputs: Array) -> Array:
        """(m, labels) in float64, after checking that the outputs are what they were settled to be."""
        if outputs.shape[1] != self.width:
            raise InputError(f"the model returned {outputs.shape[1]} classes, and {self.width} before")
        outputs = outputs.astype(float)
        belied = self.assumed and self.sums_to_one and not _sum_to_one(outputs)
        if self.scores == "probabilities" and (belied or not _within_0_to_1(outputs)):
            raise InputError("the model's outputs were read as probabilities, and these are none; set --scores")
        return self.both_classes(outputs)

    def both_classes(self, outputs: Any) -> Any:
        """One number for two labels speaks for the second; this adds the first's. Takes arrays or tensors."""
        if len(self.labels) == self.width:
            return outputs
        both = outputs[:, [0, 0]]
        if self.scores == "probabilities":
            both[:, 0] = 1 - outputs[:, 0]
        elif self.scores == "logits":
            both[:, 0] = 0  # the softmax of (0, z) is the sigmoid of z
        else:
            both[:, 0] = -outputs[:, 0]
        return both


def _within_0_to_1(outputs: Array) -> bool:
    return bool(outputs.min() >= -1e-6 and outputs.max() <= 1 + 1e-6)


def _sum_to_one(outputs: Array) -> bool:
    return np.allclose(outputs.sum(axis=1), 1, atol=5e-3)
