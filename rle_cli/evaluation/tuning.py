"""The values that define the measures."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EvaluationTuning:
    """All are judgements between a measure's noise and its calls. Changing one outdates stored scores."""

    lds_samples: int = 150
    lds_deleted_share: float = 0.25
    drop_counts: tuple[int, ...] = (1, 3, 5)  # `Scores` has a field for each

    predicted_pairs: int = 10  # the strongest of a matrix
    placement_trials: int = 6  # three in each order
    trials: int = 8  # for every other measurement of an interaction
    most_enumerated_regions: int = 6
    others_kept: float = 0.8  # the chance of each other part, around members that count together


TUNING = EvaluationTuning()
