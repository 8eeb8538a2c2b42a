"""The scores along sampled permutations. Shapes use p for their number."""

from dataclasses import dataclass

import numpy as np

from rle_cli.core import Array


@dataclass(frozen=True)
class Paths:
    """One target's scores as the parts are revealed over a reference, in each permutation and in its reverse."""

    scores: Array  # (2, p, n + 1) forward and in reverse, each from the reference to the input
    ranks: Array  # (p, n) the step at which each part is revealed, going forward
    references: Array  # (p,) each permutation's reference, numbered from 0

    def gains(self) -> tuple[Array, Array]:
        """(p, n) what each part added going forward, and (p, n) what it added in reverse."""
        forward_steps, reverse_steps = np.diff(self.scores, axis=2)
        reverse_ranks = self.ranks.shape[1] - 1 - self.ranks
        forward = np.take_along_axis(forward_steps, self.ranks, axis=1)
        reverse = np.take_along_axis(reverse_steps, reverse_ranks, axis=1)
        return forward, reverse

    def mean_gains(self) -> Array:
        """(p, n) the mean of both directions, which is one sample of the Shapley values."""
        forward, reverse = self.gains()
        return (forward + reverse) / 2
