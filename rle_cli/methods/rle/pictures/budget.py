"""How a picture's calls are shared out."""

from dataclasses import dataclass

_FEWEST_SHUFFLES = 10  # in a run
_FEWEST_FOR_A_MAP, _FEWEST_FOR_REGIONS = 60, 200
# Past these, a step has stopped improving, and the calls go to the shuffles.
_MOST_FOR_THE_MAP, _MOST_FOR_A_TEST, _MOST_CHECKS = 1500, 1200, 20
_FEWEST_TOGETHER = 72  # 36 sets and their complements, for 21 pairs


@dataclass(frozen=True)
class Split:
    map: int = 0
    together: int = 0
    arrangement: int = 0  # with the test of the seams
    checks: int = 0

    @classmethod
    def of(cls, budget: int, share: float, runs: int = 1) -> "Split":
        """What is not shuffles: `share` of the budget."""
        calls = min(int(share * budget), budget - _FEWEST_SHUFFLES * runs)
        if calls < _FEWEST_FOR_REGIONS:
            return cls(calls // 2 * 2 if calls >= _FEWEST_FOR_A_MAP else 0)
        together = min(max(calls // 8 * 2, _FEWEST_TOGETHER), _MOST_FOR_A_TEST)
        arrangement, checks = min(calls // 5, _MOST_FOR_A_TEST), min(calls // 20, _MOST_CHECKS)
        return cls(
            min(calls - together - arrangement - checks, _MOST_FOR_THE_MAP) // 2 * 2, together, arrangement, checks
        )

    @property
    def total(self) -> int:
        return self.map + self.together + self.arrangement + self.checks

    @property
    def regions(self) -> int:
        """Beside the rest. Each one more needs several sets for each of its pairs."""
        return 7 if self.together >= 160 else 6
