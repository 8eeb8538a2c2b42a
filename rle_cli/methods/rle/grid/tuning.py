"""The tuning values of the grid's shuffles."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class GridTuning:
    """The values are judgements, with no ablation of their own. A comment says what each guards against.

    `python -m benchmarks.planted_pairs` measures them all together. Scores have unit variance here.
    """

    first_look: int = 200  # shuffles in each run, before --tolerance is first tested

    # Where each block's ridge penalty starts; the data then move it. Pairs need more shrinking than own effects.
    first_penalties: Mapping[str, float] = field(
        default_factory=lambda: {"count": 10, "present": 10, "home": 20, "neighbours": 60, "strong": 1}
    )
    first_penalty_of_means: float = 100
    # Solves, each of which updates the penalties. A refinement starts from the last penalties, and needs fewer.
    first_solves: int = 4
    refinement_solves: int = 2

    # One distinct layout in so many is held out of every choice, and gives the fidelity.
    held_out_every: int = 5
    fewest_to_hold_out: int = 25

    most_refinements: int = 10
    least_gain: float = 0.02  # the share of the left-out squared error by which one fit has to beat another
    damping: float = 0.02  # of the mean squared slope, so that a sample on a plateau cannot throw a step off
    # Above this residual variance, repeated steps through the link chase noise, which left-out errors no longer show.
    rough_variance: float = 0.2
    most_strong_pairs: int = 30  # bounds the number of terms

    # No error is reported below this. On a model that the surrogate fits perfectly, what is left of the penalty would
    # otherwise stand out as pairs.
    error_floor: float = 2e-3
    # A rule or a hard label bends the link into a step. Its samples lie on plateaus, where the coefficients can move
    # without a residual to show it, so errors get a higher floor.
    step_error_floor: float = 0.05
    # The link is a step if the samples' mean relative slope and the residual variance are below these.
    step_slope: float = 0.5
    step_variance: float = 0.05

    # A pair that was seen only a few times borrows this many samples' worth of the typical residual.
    borrowed_samples: int = 2
    # However well pure noise explains a group of pairs, their prior keeps this share of their errors' variance.
    least_prior_variance: float = 0.1


TUNING = GridTuning()
