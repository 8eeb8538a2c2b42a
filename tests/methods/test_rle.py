import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import rle_cli
from benchmarks import games
from benchmarks.calibration import spread_over_error
from benchmarks.planted_pairs import ranks_first, shows_a_pair
from rle_cli.methods.rle import paper
from rle_cli.methods.rle.grid import steps as grid
from rle_cli.results import estimated
from tests import toys
from tests.support import bright_corner

TEXT = "the film was not bad and the cast good"


@pytest.mark.slow
def test_a_planted_pair_of_patches_ranks_first():
    assert all(ranks_first(grid, 0.5 * (seed % 2), seed, 600) for seed in range(12))


@pytest.mark.slow
def test_grids_without_pairs_show_none():
    alarms = [
        shows_a_pair(sigmoid, noise, seed) for sigmoid in (False, True) for noise in (0, 0.5) for seed in range(5)
    ]
    assert sum(alarms) <= 1


def test_own_effects_and_a_pair_of_patches_are_recovered_apart():
    weights = np.random.default_rng(0).normal(size=49)
    game = games.with_pair(lambda layouts: weights[layouts].sum(axis=1), games.shape_of("image")[1], (3, 4), 2)
    (found,) = grid.explain(games.as_game(game, "image", 2000))
    expected = np.diag(weights - weights.mean())
    expected[3, 4] = expected[4, 3] = 2
    assert games.matrix(found) == pytest.approx(expected, abs=0.02)
    assert found.attributions == pytest.approx(np.diag(expected) + np.isin(range(49), (3, 4)), abs=0.02)
    assert found.fidelity > 0.999


def test_a_hard_label_on_a_sum_shows_its_words_and_no_arrangement():
    def label(texts):
        return [float(text.count("good") + text.count("not") > text.count("bad")) for text in texts]

    found = rle_cli.explain("good it was not bad at all", label)
    assert np.sign(np.round(found.attributions, 9)).tolist() == [1, 0, 0, 1, -1, 0, 0]
    assert {pair.kind for pair in found.pairs} == {"together"}


def test_linked_pairs_form_groups():
    rng, edges = np.random.default_rng(0), games.shape_of("image")[1]
    game = games.own_effects(49, "count", rng)
    for pair, strength in (((0, 1), 2), ((1, 8), -2), ((40, 41), 2)):
        game = games.with_pair(game, edges, pair, strength)
    (found,) = grid.explain(games.as_game(game, "image", 1000))
    assert estimated.pairs(found, signal=True, digits=None).groups == [[0, 1, 8], [40, 41]]


def test_errors_match_the_spread_across_seeds():
    rng = np.random.default_rng(0)
    game = games.with_noise(games.own_effects(49, "slot", rng), 1, rng)
    runs = [grid.explain(games.as_game(game, "image", 600, seed))[0] for seed in range(8)]
    assert 0.7 < spread_over_error([run.attributions for run in runs], [run.stderr for run in runs]) < 1.4
    pairs = [run.interactions[0] for run in runs]
    assert 0.7 < spread_over_error([family.values for family in pairs], [family.stderr for family in pairs]) < 1.4


@pytest.mark.parametrize("method", ["rle", "rle-paper"])
def test_pure_noise_and_a_constant_model_are_no_signal(method):
    rng = np.random.default_rng(0)
    for model in (lambda texts: rng.normal(size=len(texts)), toys.constant):
        found = rle_cli.explain(TEXT, model, method=method, permutations=600)
        assert (found.signal, found.pairs) == (False, [])
        assert found.warnings[0].startswith("No signal")


def test_low_fidelity_warns():
    rng = np.random.default_rng(0)
    found = rle_cli.explain(
        TEXT, lambda texts: toys.sentiment(texts)[:, 1] + 4 * rng.normal(size=len(texts)), permutations=1000
    )
    assert found.signal
    assert found.warnings[0].startswith("Low fidelity")


def test_tolerance_stops_early_or_says_that_it_could_not():
    rng = np.random.default_rng(0)

    def noisy(texts):
        return toys.sentiment(texts)[:, 1] + rng.normal(size=len(texts))

    found = rle_cli.explain(TEXT, noisy, tolerance=0.15, permutations=20_000)
    assert max(found.stderr) <= 0.15
    assert 200 < found.model_calls < 5000
    assert "budget ran out" in rle_cli.explain(TEXT, noisy, tolerance=0.001, permutations=300).warnings[0]


@pytest.mark.parametrize("method", ["rle", "rle-paper"])
def test_runs_share_the_budget_and_report_agreement(method):
    rng = np.random.default_rng(0)

    def model(texts):  # without noise, runs can agree exactly
        return toys.sentiment(texts) + rng.normal(0, 0.1, (len(texts), 2))

    found = rle_cli.explain(TEXT, model, method=method, runs=3, permutations=1500)
    assert found.model_calls <= 1500
    assert found.agreement["attributions"] > 0.9
    assert 0 < found.agreement["relations"] < 1


def test_the_paper_matrix_is_mirrored_and_its_attributions_are_row_means():
    edges = games.shape_of("text")[1]
    game = games.with_pair(lambda layouts: np.zeros(len(layouts)), edges, (2, 9), -1.5)
    (found,) = paper.explain(games.as_game(game, "text", 1000))
    expected = np.zeros((12, 12))
    expected[2, 9] = expected[9, 2] = -1.5
    assert games.matrix(found) == pytest.approx(expected, abs=0.03)
    assert (found.attributions == games.matrix(found).mean(axis=1)).all()


def test_the_number_of_threads_changes_no_digit():
    def explained(threads):
        with threadpool_limits(threads):
            text = rle_cli.explain(TEXT, toys.sentiment, permutations=500)
            picture = rle_cli.explain(bright_corner(), toys.corner, image_size=56, permutations=400)
        return text, picture, picture.heatmap.tobytes()

    assert explained(1) == explained(2)
