"""The function from the sums of a model's trees to its outputs, found from the outputs themselves."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, softmax

from rle_cli.core import Array
from rle_cli.core.trees import ROUNDING

_SMALLEST = 1e-30  # keeps logarithms finite
_NEAREST_TO_ONE = 1 - 1e-7  # in float32


@dataclass(frozen=True)
class Link:
    """Such as the sigmoid."""

    outputs: Callable[[Array], Array]  # (m, margins) -> (m, outputs)
    margins: Callable[[Array], Array]  # its inverse


def _log(outputs: Array) -> Array:
    return np.log(outputs.clip(_SMALLEST))


def _logit(probabilities: Array) -> Array:
    return logit(probabilities.clip(_SMALLEST, _NEAREST_TO_ONE))


_IDENTITY = Link(lambda margins: margins, lambda outputs: outputs)
_EXPONENTIAL = Link(np.exp, _log)  # of Poisson, gamma and Tweedie regression
_SIGMOID = Link(expit, _logit)  # of each label
_TWO_CLASSES = Link(lambda margins: expit(margins * [-1, 1]), lambda outputs: _logit(outputs[:, 1:]))
# Its margins are known only up to a constant for each row.
_SOFTMAX = Link(lambda margins: softmax(margins, axis=1), _log)


def find_link(sums: Array, outputs: Array, are_logits: bool) -> tuple[Link, Array] | None:
    """The link and the (margins,) intercepts that turn some rows' (m, margins) sums into their (m, outputs).

    `are_logits`: whether the trees are boosted, and the outputs are probabilities.
    """
    for link in _candidates(sums.shape[1], outputs.shape[1], are_logits):
        gaps = link.margins(outputs) - sums
        if link is _SOFTMAX:
            gaps -= gaps.mean(axis=1, keepdims=True)
        # A probability near 1 has lost the digits of its margin, and so hardly counts.
        weights = np.ones_like(gaps)
        if link in (_SIGMOID, _TWO_CLASSES):
            weights = expit(-link.margins(outputs)) ** 2
        intercepts = np.average(gaps, axis=0, weights=weights)
        if np.abs(link.outputs(sums + intercepts) - outputs).max() <= ROUNDING * np.abs(outputs).max():
            return link, intercepts
    return None


def _candidates(n_margins: int, n_outputs: int, are_logits: bool) -> list[Link]:
    if are_logits and (n_margins, n_outputs) == (1, 2):
        return [_TWO_CLASSES]
    if n_margins != n_outputs:
        return []
    if not are_logits:
        return [_IDENTITY, _EXPONENTIAL]
    if n_outputs == 1:
        return [_SIGMOID]
    return [_SOFTMAX, _SIGMOID]
