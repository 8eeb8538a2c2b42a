import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import rle_cli
from benchmarks import games
from benchmarks.calibration import spread_over_error
from benchmarks.planted_pairs import ranks_first, shows_a_pair
from rle_cli.methods.rle import paper, shuffled
from rle_cli.results.graph import find_groups, find_pairs
from tests import toys
from tests.support import bright_corner

TEXT = "the film was not bad and the cast good"


@pytest.mark.parametrize("shape", ["text", "image"])
@pytest.mark.slow
def test_a_planted_pair_ranks_first(shape):
    shuffles = {"text": 2000, "image": 600}[shape]
    assert all(ranks_first(shuffled, shape, 0.5 * (seed % 2), seed, shuffles) for seed in range(12))


@pytest.mark.parametrize("shape", ["text", "image"])
@pytest.mark.slow
def test_models_without_pairs_show_none(shape):
    alarms = [
        shows_a_pair(shape, sigmoid, noise, seed)
        for sigmoid in (False, True)
        for noise in (0, 0.5)
        for seed in range(5)
    ]
    assert sum(alarms) <= 1


@pytest.mark.slow
def test_words_weighed_by_their_slots_and_saturated_are_fitted_without_pairs():
    for seed in range(4):
        rng = np.random.default_rng(seed)
        game = games.through_sigmoid(games.own_effects(12, "slot", rng), 12, rng)
        (found,) = shuffled.explain(games.question(game, "text", 2000, seed))
        assert found.fidelity > 0.999
        assert not find_pairs(found.interactions)


def test_a_word_weighed_by_its_slot_gets_its_effect_there():
    rng = np.random.default_rng(0)
    strengths, by_slot = rng.normal(size=12), rng.uniform(0, 2, size=12)
    (found,) = shuffled.explain(games.question(lambda layouts: strengths[layouts] @ by_slot, "text", 2000))
    assert found.attributions == pytest.approx((strengths - strengths.mean()) * by_slot, abs=0.02)


def test_own_effects_and_a_pair_are_recovered_apart():
    weights = np.random.default_rng(0).normal(size=12)
    game = games.with_pair(lambda layouts: weights[layouts].sum(axis=1), games.shape_of("text")[1], (3, 4), 2)
    (found,) = shuffled.explain(games.question(game, "text", 2000))
    expected = np.diag(weights - weights.mean())
    expected[3, 4] = expected[4, 3] = 2
    assert games.matrix(found) == pytest.approx(expected, abs=0.02)
    assert found.attributions == pytest.approx(np.diag(expected) + np.isin(range(12), (3, 4)), abs=0.02)
    assert found.fidelity > 0.999


def test_direction_and_presence_are_told_from_adjacency():
    def game(layouts):
        ordered = ((layouts[:, :-1] == 7) & (layouts[:, 1:] == 2)).any(axis=1)
        return 3.0 * ordered - 2 * ((layouts == 0).any(axis=1) & (layouts == 9).any(axis=1))

    (found,) = shuffled.explain(games.question(games.with_noise(game, 0.1, np.random.default_rng(0)), "text", 2000))
    directed, together = games.matrix(found, 1), games.matrix(found, 2)
    assert [directed[7, 2], directed[2, 7], together[0, 9]] == pytest.approx([3, 0, -2], abs=0.3)
    assert [(pair.parts, pair.kind, pair.directed) for pair in find_pairs(found.interactions)] == [
        ((7, 2), "adjacent", True),
        ((0, 9), "together", False),
    ]


@pytest.mark.parametrize(
    ("rule", "attributions", "pairs"),
    [
        (lambda text: "good" in text, {"good": 1}, []),
        (lambda text: "good" in text and "not" in text, {"good": 0.5, "not": 0.5}, [((0, 3), "together")]),
        (lambda text: "good" in text or "not" in text, {"good": 0.5, "not": 0.5}, [((0, 3), "together")]),
        (lambda text: "not bad" in text, {"not": 0.5, "bad": 0.5}, [((3, 4), "adjacent")]),
        (
            lambda text: ("good" in text) + 2 * ("not bad" in text),
            {"good": 1, "not": 1, "bad": 1},
            [((3, 4), "adjacent")],
        ),
    ],
    ids=["word", "and", "or", "phrase", "word and phrase"],
)
def test_a_rule_is_read_at_its_true_size_with_no_other_pair(rule, attributions, pairs):
    found = rle_cli.explain("good it was not bad at all", lambda texts: [float(rule(text)) for text in texts])
    assert found.attributions == pytest.approx([attributions.get(part, 0) for part in found.parts], abs=0.02)
    assert [(pair.parts, pair.kind) for pair in found.pairs] == pairs


def test_a_hard_label_on_a_sum_shows_its_words_and_no_pair():
    def label(texts):
        return [float(text.count("good") + text.count("not") > text.count("bad")) for text in texts]

    found = rle_cli.explain("good it was not bad at all", label)
    assert np.round(np.array(found.attributions) / max(found.attributions)).tolist() == [1, 0, 0, 1, -1, 0, 0]
    assert found.pairs == []


def test_linked_pairs_form_groups():
    rng, edges = np.random.default_rng(0), games.shape_of("image")[1]
    game = games.own_effects(49, "count", rng)
    for pair, strength in (((0, 1), 2), ((1, 8), -2), ((40, 41), 2)):
        game = games.with_pair(game, edges, pair, strength)
    (found,) = shuffled.explain(games.question(game, "image", 1000))
    assert find_groups(find_pairs(found.interactions)) == [[0, 1, 8], [40, 41]]


def test_errors_match_the_spread_across_seeds():
    rng = np.random.default_rng(0)
    game = games.with_noise(games.own_effects(49, "slot", rng), 1, rng)
    runs = [shuffled.explain(games.question(game, "image", 600, seed))[0] for seed in range(8)]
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
    found = rle_cli.explain(TEXT, toys.sentiment, method=method, runs=3, permutations=1500)
    assert found.model_calls <= 1500
    assert found.agreement["attributions"] > 0.9
    assert 0 < found.agreement["relations"] < 1


def test_the_paper_matrix_is_mirrored_and_its_attributions_are_row_means():
    edges = games.shape_of("text")[1]
    game = games.with_pair(lambda layouts: np.zeros(len(layouts)), edges, (2, 9), -1.5)
    (found,) = paper.explain(games.question(game, "text", 1000))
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
