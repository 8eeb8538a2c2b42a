"""How a text's calls are shared out, and by which rules its steps may end early."""

import numpy as np

from rle_cli.core import Game
from rle_cli.methods.checks import check_calls
from rle_cli.methods.removal.proxy import SAMPLES_IN_A_FIT
from rle_cli.methods.rle.text import settling
from rle_cli.methods.sequential import Rule

_EDIT_SHARE, _MOST_EDITS = 0.05, 100
# Past so many words a text needs its calls for the words themselves, and the shuffles' share falls.
_SHUFFLE_SHARE, _LEAST_SHUFFLE_SHARE, _SHORT = 0.25, 0.1, 40
_PROMPT_SHUFFLE_SHARE = 0.03  # one costs as many tokens as four or five deletions
_FEWEST_SHUFFLES = 18  # after stopping early: enough to cut three gaps
_FIRST_ROUND, _FIRST_FOR_A_PROMPT = 100, 64
# rle's own first looks come after a share of the calls, so that a larger budget always gives a surer result.
# Fewer deletions can miss the rare sets on which a model turns, and their errors then come out too small.
_FIRST_DELETIONS, _FEWEST_DELETIONS, _FEWEST_A_WORD = 0.42, 400, 6
_FIRST_SHUFFLES = 0.15  # a fit to fewer can put a real pair down to where the words stand, and see no promise


class Budget:
    def __init__(self, question: Game) -> None:
        n, self._is_prompt, self.checks = question.n, question.is_prompt, check_calls(question)
        # A random model is asked about the text itself twice more.
        self._calls = question.budget - self.checks - 2 * (question.noise is not None)
        share = np.clip(_SHUFFLE_SHARE * _SHORT / n, _LEAST_SHUFFLE_SHARE, _SHUFFLE_SHARE)
        self._share = _PROMPT_SHUFFLE_SHARE if self._is_prompt else share
        self.edits = min(int(_EDIT_SHARE * self._calls), _MOST_EDITS)
        self.deletions = self._calls - self.edits - min(int(self._share * self._calls), SAMPLES_IN_A_FIT)
        self.deletions_rule: Rule | float | None = question.tolerance
        self.shuffles_rule: Rule | None = None
        self.first_deletions = (max(_FIRST_FOR_A_PROMPT, n // 2) if self._is_prompt else _FIRST_ROUND) * question.runs
        self.first_shuffles = max(int(_FIRST_SHUFFLES * self._calls), _FIRST_ROUND * question.runs)
        if question.tolerance is None and self._is_prompt:
            self.deletions_rule = settling.of_a_prompt
        elif question.tolerance is None and question.noise is None:  # with a random model, every call helps
            self.deletions_rule = settling.of_deletions if self.deletions < 2**n else None
            self.shuffles_rule = settling.of_shuffles
            fewest = max(_FEWEST_DELETIONS, _FEWEST_A_WORD * n) * question.runs
            with_edits = _in_whole_fits(int(_FIRST_DELETIONS * self._calls) + self.edits)
            self.first_deletions = max(with_edits - self.edits, fewest)

    def shuffles(self, deletions: int, edits: int, stopped_early: bool) -> int:
        """What is left after so many calls, up to twice the shuffles' share. After an early stop they keep to their
        share, which shrinks in step with the deletions unless they have a rule of their own."""
        if stopped_early and self.shuffles_rule:
            deletions, stopped_early = self.deletions, False
        calls = self._calls * deletions // self.deletions if stopped_early else self._calls
        count = min(calls - deletions - edits + 1, int(2 * self._share * calls), SAMPLES_IN_A_FIT)
        if self._is_prompt:  # a shuffle is a whole prompt, the dearest of calls
            count = min(count, max(deletions + edits, _FIRST_FOR_A_PROMPT))
        return max(count, min(_FEWEST_SHUFFLES, self._calls - deletions - self.edits)) if stopped_early else count


def _in_whole_fits(samples: int) -> int:
    """One full fit is surer than two that are half full."""
    return samples - samples % SAMPLES_IN_A_FIT or samples
