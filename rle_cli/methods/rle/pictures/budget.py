"""How a picture's calls are shared out."""

from dataclasses import dataclass

from rle_cli.methods.rle.pictures.tuning import TUNING


@dataclass(frozen=True)
class Split:
    """The most calls for each step after the shuffles. Masks come with their complements, so some counts are even."""

    map: int = 0
    together: int = 0
    arrangement: int = 0  # with the test of the seams
    checks: int = 0

    @classmethod
    def of(cls, budget: int, share: float, runs: int = 1) -> "Split":
        """Share out up to `share` of the budget."""
        calls = min(int(share * budget), budget - TUNING.fewest_shuffles * runs)
        if calls < TUNING.fewest_for_map:
            return cls()
        if calls < TUNING.fewest_for_regions:
            return cls(map=even(calls))
        together = max(even(int(TUNING.together_share * calls)), TUNING.fewest_together)
        together = min(together, TUNING.most_for_a_test)
        arrangement = min(int(TUNING.arrangement_share * calls), TUNING.most_for_a_test)
        checks = min(int(TUNING.checks_share * calls), TUNING.most_checks)
        for_map = min(calls - together - arrangement - checks, TUNING.most_for_map)
        return cls(even(for_map), together, arrangement, checks)

    @property
    def total(self) -> int:
        """All that the shuffles do not get."""
        return self.map + self.together + self.arrangement + self.checks

    @property
    def n_regions(self) -> int:
        """How many regions these calls can test, beside the rest of the picture."""
        if self.together >= TUNING.calls_for_all_regions:
            return TUNING.n_regions
        return TUNING.n_regions - 1


def even(calls: int) -> int:
    """Rounded down to an even number."""
    return calls // 2 * 2
