"""How a model's outputs are read, and what is said when that takes an assumption."""

import numpy as np
import pytest
from scipy.special import expit

import rle_cli
from benchmarks.calibration import spread_over_error
from rle_cli.targets.scales import target_scores
from tests import toys

TEXT = "good cast dull plot"


def margin(texts):
    return np.array([text.count("good") - 3.0 * text.count("dull") for text in texts])


@pytest.mark.parametrize(
    ("model", "scores"),
    [(margin, "logits"), (margin, None), (lambda texts: expit(margin(texts)), "probabilities")],
    ids=["logit", "unstated", "probability"],
)
@pytest.mark.parametrize("target", [None, 0])
def test_one_number_for_two_labels_gives_both_classes(model, scores, target):
    found = rle_cli.explain(TEXT, model, scores=scores, labels="neg,pos", target=target, permutations=200)
    assert (found.target.label, found.top_class.label) == ("neg", "neg")
    assert found.prediction == pytest.approx(expit(2))
    assert found.parts[np.argmax(found.attributions)] == "dull"
    assert any("logit of 'pos'" in warning for warning in found.warnings) == (scores is None)


def test_an_assumed_softmax_is_said_and_a_function_can_state_its_scores():
    def independent(texts):
        return expit(4.0 * np.array([[text.count("good"), text.count("dull")] for text in texts]) - 1)

    assert "softmax was applied" in rle_cli.explain(TEXT, independent, permutations=50).warnings[-1]
    independent.scores = "probabilities"
    found = rle_cli.explain(TEXT, independent, target=0, permutations=200)
    assert (found.prediction, found.warnings) == (pytest.approx(expit(3)), [])


def test_the_kind_of_score_and_randomness_do_not_carry_over_between_inputs():
    rng = np.random.default_rng(0)

    def moody(texts):
        """Looks like a probability without "great", and is random with "dice"."""
        return [0.5 + 0.4 * ("good" in t) + 3 * ("great" in t) + rng.normal() * ("dice" in t) for t in texts]

    def explained(texts):
        run = rle_cli.Explainer(moody, labels="neg,pos", permutations=40).explain(texts)
        return {result.input: result for result in run}

    alone = explained(["good film here"])["good film here"]
    after = explained(["great good film", "great dice", "good film here"])
    assert after["good film here"] == alone
    assert alone.prediction == pytest.approx(0.9)
    assert after["great good film"].prediction == pytest.approx(expit(3.9))
    assert "random-model" in after["great dice"].warning_codes


@pytest.mark.parametrize(
    ("labels", "target", "index"),
    [("1.0,2.0", "1", 0), ("True,False", "1.0", 0), ("0,1", "True", 1), ("a,b", "1", 1), ("1,1.0", "1.0", 1)],
)
def test_a_target_names_a_class_by_its_value_before_its_index(labels, target, index):
    found = rle_cli.explain(TEXT, toys.sentiment, labels=labels, target=target, permutations=10)
    assert found.target.index == index


@pytest.mark.parametrize("columns", [1, 2])
def test_log_odds_keep_rising_where_probabilities_round_to_1(columns):
    chances = expit(np.array([[30.0], [36], [40]]))
    outputs = np.hstack([1 - chances, chances])[:, -columns:]
    low, middle, high = target_scores(outputs, [columns - 1], "probabilities", "log-odds")[:, 0]
    assert (low, middle) == pytest.approx((30, 36), abs=0.1)
    assert middle < high < 45


@pytest.mark.parametrize(("method", "text"), [("ime", TEXT), ("rle", TEXT + " and fine music"), ("ime", "good")])
def test_a_random_model_is_said_to_be_and_its_errors_carry_the_noise(method, text):
    rng, sent = np.random.default_rng(0), []

    def noisy(texts):
        sent.extend(texts)
        return toys.sentiment(texts)[:, 1] + rng.normal(0, 0.5, len(texts))

    runs = [rle_cli.explain(text, noisy, method=method, permutations=200, seed=seed) for seed in range(30)]
    assert len(sent) == sum(run.model_calls for run in runs) <= 30 * 200
    assert all(not run.exact and "model is random" in " ".join(run.warnings) for run in runs)
    assert 0.7 < spread_over_error([run.attributions for run in runs], [run.stderr for run in runs]) < 1.4


@pytest.mark.parametrize(
    ("given", "options"),
    [
        (np.zeros((24, 24, 3), np.uint8), {"grid": 3, "refine": 0, "image_size": 24}),
        ("a b " * 20, {"method": "ime"}),
    ],
    ids=["grid", "permutations"],
)
def test_a_random_model_keeps_to_its_budget_over_several_rounds(given, options):
    rng = np.random.default_rng(0)
    found = rle_cli.explain(
        given, lambda batch: rng.normal(size=len(batch)), tolerance=1e-6, permutations=2000, **options
    )
    assert 1500 < found.model_calls <= 2000


def test_rounding_is_not_taken_for_randomness():
    rng = np.random.default_rng(0)
    found = rle_cli.explain(TEXT, lambda texts: margin(texts) * (1 + 1e-7 * rng.normal()), method="ime", scores="raw")
    assert (found.exact, found.warnings) == (True, [])
