"""The checks' tuning values."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CheckTuning:
    """All are judgements; none was measured on its own."""

    # Checks add nothing to the estimate, so they get a small share of the budget.
    budget_share: float = 0.05
    most_calls: int = 40
    most_prompt_calls: int = 12  # a language model's calls are dear

    # These three bound the time of the beam search.
    beam_width: int = 6
    beam_parts: int = 48  # those of the largest effects, from which its sets are made
    largest_beam_set: int = 24


TUNING = CheckTuning()
