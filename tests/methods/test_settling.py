import numpy as np
import pytest

import rle_cli
from benchmarks import marks, words, zoo
from rle_cli.methods.rle.text.prompt_design import cheap_coalitions
from tests import toys
from tests.support import CAT


def test_a_text_stops_with_the_whole_budgets_leading_words_and_a_tolerance_of_0_does_not():
    reader = zoo.family("recurrent", 14, np.random.default_rng(0))
    early, whole = (words.explained(reader, 14, 0, tolerance=tolerance) for tolerance in (None, 0))
    assert early.model_calls < 0.75 * whole.model_calls
    assert whole.model_calls > 900
    assert (np.abs(np.subtract(early.attributions, whole.attributions)) < 4 * np.array(early.stderr)).all()


def test_errors_stay_honest_where_a_few_rare_deletions_decide():
    ratios = [words.reseeded("max", trial, 4)[0][0] for trial in (6, 9)]
    assert max(ratios) < 1.4


def test_a_larger_budget_gives_smaller_errors():
    reader = zoo.family("max", 14, np.random.default_rng(0))
    usual, larger = (words.explained(reader, 14, 0, permutations=budget) for budget in (1000, 2500))
    assert np.mean(larger.stderr) < 0.8 * np.mean(usual.stderr)


def test_a_picture_stops_and_still_shows_its_pair():
    picture = marks.with_marks(marks.read_photo(CAT), False, np.random.default_rng(0))
    found = rle_cli.explain(picture, toys.both_marks, image_size=marks.SIDE)
    assert (found.model_calls < 750, "count only together" in found.summary) == (True, True)


def test_a_prompts_sets_tell_more_for_their_cost_than_random_ones():
    def cost_and_variance(sets):
        prefixes = {row[: end + 1].tobytes() for row in sets for end in np.flatnonzero(row)}
        return len(prefixes) + 1.5 * len(sets), np.trace(np.linalg.inv(np.cov(sets.T) * len(sets)))

    rng = np.random.default_rng(0)
    chosen, plain = cheap_coalitions(14, 50, rng), rng.random((50, 14)) < 0.5
    assert np.prod(cost_and_variance(chosen)) < 0.7 * np.prod(cost_and_variance(plain))
    assert chosen[:2].sum(axis=1).tolist() == [14, 0]
    assert cheap_coalitions(14, 20, np.random.default_rng(0)) == pytest.approx(chosen[:20])
