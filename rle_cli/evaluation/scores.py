"""One explanation's scores, as they are stored beside it."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

SCORES_FILE = "evaluation.json"
# Each measure's field in `Scores`, and its title.
MEASURES = {
    "irof": "IROF",
    "insertion": "Insertion",
    "masked_irof": "IROF, masked",
    "lds": "LDS",
    "drop_1": "Top-1 drop",
    "drop_3": "Top-3 drop",
    "drop_5": "Top-5 drop",
    "pair_agreement": "Pair agreement",
    "pair_prediction": "Pair prediction",
}
# The kinds of interaction that are measured again, and their titles.
CONFIRMED_KINDS = {"together": "Together", "adjacent": "Arrangements"}


class Scores(BaseModel):
    """One explanation's scores. A measure that does not apply to it is None."""

    input: str
    method: str
    irof: float
    insertion: float
    masked_irof: float | None = None
    lds: float | None = None
    drop_1: float | None = None
    drop_3: float | None = None
    drop_5: float | None = None
    pair_agreement: float | None = None
    pair_prediction: float | None = None
    pairs_checked: bool = False
    # Interactions of regions or words: how many were shown, and how many of those kept their sign when measured again.
    together_shown: int | None = None
    together_confirmed: int | None = None
    adjacent_shown: int | None = None
    adjacent_confirmed: int | None = None
    model_calls: int
    seconds: float
    removal_curve: list[float]
    insertion_curve: list[float]
    fresh_scores: list[float] | None = None  # of LDS's deletions

    def row(self) -> dict[str, Any]:
        """The single numbers, for scores.csv and --json."""
        return self.model_dump(exclude={"pairs_checked", "removal_curve", "insertion_curve", "fresh_scores"})


def stored_scores(folder: Path) -> Scores | None:
    """The scores in a result's folder, if it has any that can be read."""
    try:
        return Scores.model_validate_json((folder / SCORES_FILE).read_bytes())
    except (OSError, ValueError):
        return None
