"""How a text's calls are shared out among its steps, and when a step may end early."""

import math

import numpy as np

from rle_cli.core import Game
from rle_cli.estimators.proxy.tuning import TUNING as PROXY_TUNING
from rle_cli.estimators.stopping import StoppingRule, rule_for_tolerance
from rle_cli.methods.checks.steps import calls_for_checks
from rle_cli.methods.rle.text.tuning import TUNING


class Budget:
    """The most calls for `deletions`, `edits` and `checks`. The shuffles' depend on what those steps spent."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self.checks = calls_for_checks(game)
        self._calls = game.budget - self.checks
        if game.is_random:  # the untouched text is scored anew, as the first deletion and as the first shuffle
            self._calls -= 2
        self._shuffle_share = _shuffle_share(game)
        needed = max(TUNING.deletions_before_shuffles, TUNING.deletions_per_word_before_shuffles * game.n_parts)
        spare = max(self._calls - min(needed, 2**game.n_parts), 0)
        self.edits = min(int(TUNING.edit_share * self._calls), TUNING.most_edits, spare)
        shuffles = min(int(self._shuffle_share * self._calls), PROXY_TUNING.samples_in_a_fit, spare - self.edits)
        self.deletions = self._calls - self.edits - shuffles
        # A prompt has a rule of its own, and with a random model every call helps.
        self._stops_by_default = game.tolerance is None and not game.is_prompt and not game.is_random

    def deletions_rule(self) -> StoppingRule | None:
        """When the deletions may end early, if they may."""
        game = self._game
        if game.tolerance is not None:
            return rule_for_tolerance(game.tolerance)
        if game.is_prompt:
            return StoppingRule(absolute=TUNING.prompt_error, relative=TUNING.relative_error)
        can_enumerate = self.deletions >= 2**game.n_parts
        if game.is_random or can_enumerate:
            return None
        return StoppingRule(relative=TUNING.relative_error, undecided_excess=TUNING.undecided_excess)

    @property
    def waits_for_interactions(self) -> bool:
        """Whether the deletions also go on while an interaction could still come to stand out."""
        return self._stops_by_default

    def first_deletions(self) -> int:
        """How many deletions come before the first look."""
        game = self._game
        if game.is_prompt:
            return max(TUNING.first_prompt_look, game.n_parts // 2) * game.runs
        if not self._stops_by_default:
            return TUNING.first_look * game.runs
        fewest = max(TUNING.fewest_deletions, TUNING.fewest_deletions_per_word * game.n_parts) * game.runs
        with_edits = _in_whole_fits(int(TUNING.first_deletions_share * self._calls) + self.edits)
        return max(with_edits - self.edits, fewest)

    def shuffles_rule(self) -> StoppingRule | None:
        """When the shuffles may end early, if they may: as soon as nothing is undecided, whatever the errors."""
        return StoppingRule(absolute=math.inf) if self._stops_by_default else None

    def first_shuffles(self) -> int:
        """How many shuffles come before the first look."""
        return max(int(TUNING.first_shuffles_share * self._calls), TUNING.first_look * self._game.runs)

    def shuffles(self, deletions: int, edits: int, stopped_early: bool) -> int:
        """The most shuffles, after so many deletions and edits."""
        if not stopped_early:
            return self._shuffles_within(self._calls, deletions, edits)
        if self._stops_by_default:  # what the deletions saved is not passed on
            return self._shuffles_within(self._calls, self.deletions, edits)
        # The shuffles have no rule of their own here, so the whole budget shrinks in step with the deletions.
        count = self._shuffles_within(self._calls * deletions // self.deletions, deletions, edits)
        fewest = min(TUNING.fewest_shuffles, self._calls - deletions - self.edits)
        return max(count, fewest)

    def _shuffles_within(self, calls: int, deletions: int, edits: int) -> int:
        """What is left of the calls, up to twice the shuffles' share."""
        left = calls - deletions - edits + 1  # the first shuffle is the untouched text, whose score is known
        count = min(left, int(2 * self._shuffle_share * calls), PROXY_TUNING.samples_in_a_fit)
        if self._game.is_prompt:  # a shuffle shares no prefix, which makes it the dearest of calls
            count = min(count, max(deletions + edits, TUNING.first_prompt_look))
        return count


def _shuffle_share(game: Game) -> float:
    if game.is_prompt:
        return TUNING.prompt_shuffle_share
    share = TUNING.shuffle_share * TUNING.short_text / game.n_parts
    return float(np.clip(share, TUNING.least_shuffle_share, TUNING.shuffle_share))


def _in_whole_fits(samples: int) -> int:
    """Rounded down to whole fits, once they fill one. One full fit is surer than two that are half full."""
    if samples < PROXY_TUNING.samples_in_a_fit:
        return samples
    return samples - samples % PROXY_TUNING.samples_in_a_fit
