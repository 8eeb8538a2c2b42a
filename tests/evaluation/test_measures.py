import numpy as np
import pytest

from benchmarks import games
from rle_cli.evaluation import curves
from rle_cli.evaluation.lds import fresh_coalitions, lds
from rle_cli.evaluation.pair_prediction import pair_prediction
from rle_cli.evaluation.scores import Scores
from rle_cli.evaluation.summary import summarise


def score(layouts):
    return 0.1 + (layouts >= 0) @ [0.2, 0.4, -0.1, 0.2]


def test_irof_and_insertion_equal_values_worked_out_by_hand():
    # Untouched: 0.8. Part 2 goes first, which raises it (capped), then 1, then the tie in order.
    attributions = np.array([0.0, 1.0, 5.0, 0.0])
    removal = curves.removal_curve(score, attributions)
    assert removal == pytest.approx([1, 1, 5 / 8, 3 / 8, 1 / 8])
    assert curves.irof(removal) == pytest.approx(1 - (0.5 + 1 + 5 / 8 + 3 / 8 + 1 / 16) / 4)
    assert curves.insertion_curve(score, attributions) == pytest.approx([1 / 8, 0, 4 / 8, 6 / 8, 1])


@pytest.mark.parametrize("shape", ["text", "image"])
def test_true_pairs_predict_and_own_effects_in_disguise_do_not(shape):
    (n, edges), geometry = games.shape_of(shape), games.GEOMETRIES[shape]
    game, truth = games.own_effects(n, "slot", np.random.default_rng(0)), np.zeros((n, n))
    for pair, strength in (((0, 5), 2), ((7, 8), -1), ((2, 10), 1.5)):
        game, truth[pair] = games.with_pair(game, edges, pair, strength), strength
    assert pair_prediction(game, truth + truth.T, "adjacent", geometry, 0) > 0.9
    # A little noise gives every pair some measured effect, so that the cosine exists.
    noisy = games.with_noise(game, 0.05, np.random.default_rng(2))
    owns = np.random.default_rng(1).normal(size=(8, n))
    assert abs(np.mean([pair_prediction(noisy, own[:, None] + own, "adjacent", geometry, 0) for own in owns])) < 0.25


def test_pairs_that_count_together_are_measured_by_removal():
    def game(layouts):
        return 2.0 * (layouts[:, [0, 5]] >= 0).all(axis=1) - (layouts[:, [1, 2]] >= 0).all(axis=1)

    truth = np.zeros((12, 12))
    truth[0, 5], truth[1, 2] = 2, -1
    assert pair_prediction(game, truth, "together", games.GEOMETRIES["text"], 0) == pytest.approx(1)
    assert pair_prediction(game, -truth, "together", games.GEOMETRIES["text"], 0) == pytest.approx(-1)


def test_lds_is_one_for_true_weights_under_any_rising_link():
    kept, weights = fresh_coalitions(20, 0), np.random.default_rng(0).normal(size=20)
    assert set(kept.sum(axis=1)) == {15}
    assert [lds(kept, np.exp(kept @ weights), sign * weights) for sign in (1, -1)] == pytest.approx([1, -1])


def test_the_difference_is_paired_and_from_the_best_other():
    irofs = [{"a": 0.5, "b": 0.4, "c": 0.1}, {"a": 0.9, "b": 0.6, "c": 0.2}]
    rest = {"input": "", "insertion": 0, "model_calls": 1, "seconds": 1, "removal_curve": [], "insertion_curve": []}
    a, b, c = summarise([[Scores(method=method, irof=irof, **rest) for method, irof in row.items()] for row in irofs])
    assert [a["irof"], a["irof_stderr"], a["irof_difference"], a["irof_difference_stderr"]] == pytest.approx(
        [0.7, 0.2, 0.2, 0.1]
    )
    assert [row["irof_best_other"] for row in (a, b, c)] == ["b", "a", "a"]
