import importlib.util
from pathlib import Path

import numpy as np
import pytest
import torch
from lime.lime_text import LimeTextExplainer
from scipy.special import expit, softmax

import rle_cli
from benchmarks import games
from rle_cli.core import WholeInput
from rle_cli.methods.gradients import integrated_gradients, integrated_hessians
from tests import toys
from tests.support import CAT, toy

TEXT = "a great cast, a dull plot"


def polynomial():
    """f = 2ab + a²c + 3c, from 0 to (1, 1, 1)."""

    def function(gates):
        a, b, c = gates.T
        return (2 * a * b + a**2 * c + 3 * c)[:, None]

    ends = torch.zeros(1, 3, dtype=torch.float64), torch.ones(1, 3, dtype=torch.float64)
    return WholeInput("a b c", None, None, lambda: (function, *ends), n_targets=1, budget=100, seed=0)


def test_integrated_gradients_match_the_closed_form():
    # A monomial is shared among its variables in proportion to their powers.
    (found,) = integrated_gradients.explain_text(polynomial())
    assert found.attributions == pytest.approx([1 + 2 / 3, 1, 1 / 3 + 3], abs=1e-6)


def test_integrated_hessians_match_the_closed_form():
    # And among their pairs in proportion to the product of the powers.
    expected = [[1 / 2 + 4 / 9, 1 / 2, 2 / 9], [1 / 2, 1 / 2, 0], [2 / 9, 0, 1 / 9 + 3]]
    (found,) = integrated_hessians.explain(polynomial())
    assert games.matrix(found) == pytest.approx(np.array(expected), abs=2e-3)


@pytest.mark.slow
def test_on_distilbert_hessian_rows_sum_to_the_gradients_and_both_are_complete():
    gradients, hessians = (
        rle_cli.explain("not bad", method=method, steps=steps) for method, steps in (("ig", 200), ("ih", 50))
    )
    change = abs(gradients.output - gradients.baseline)
    assert hessians.attributions == pytest.approx(gradients.attributions, abs=0.05 * change)
    assert max(abs(gradients.completeness_gap), abs(hessians.completeness_gap)) < 0.05 * change
    assert "raise --steps" in rle_cli.explain("not bad", method="ih", steps=2).warnings[0]


def test_integrated_gradients_on_a_picture_are_complete():
    torch.manual_seed(0)
    layers = torch.nn.Conv2d(3, 8, 5), torch.nn.Tanh(), torch.nn.AdaptiveAvgPool2d(2), torch.nn.Flatten()
    smooth = torch.nn.Sequential(*layers, torch.nn.Linear(32, 3))
    found = rle_cli.explain(CAT, smooth, method="ig", image_size=64, scores="logits")
    black = np.zeros((64, 64, 3), np.uint8)
    at_black = rle_cli.explain(
        black, smooth, method="random", image_size=64, scores="logits", target=found.target.index
    )
    assert found.heatmap.sum() == pytest.approx(found.output - found.baseline, rel=1e-3)
    assert expit(found.baseline) == pytest.approx(at_black.prediction, abs=2e-3)


@pytest.mark.slow
def test_a_relu_networks_integration_error_is_recorded_and_warned_of():
    found = rle_cli.explain(CAT, "resnet18", method="ig", image_size=64, steps=8, precision="bfloat16")
    assert (found.environment.engine, found.environment.precision) == ("torch", "float32")
    assert found.completeness_gap == pytest.approx(found.baseline + found.heatmap.sum() - found.output, abs=1e-3)
    assert found.warning_codes == ["integration-gap"]


def test_lime_gives_the_packages_own_weights():
    theirs = LimeTextExplainer(random_state=0).explain_instance(
        TEXT, lambda texts: softmax(toys.sentiment(texts), axis=1), num_samples=199
    )
    weights = dict(theirs.as_list())
    found = rle_cli.explain(TEXT, toys.sentiment, method="lime", permutations=200)
    assert found.attributions == pytest.approx([weights.get(part, 0) for part in found.parts])


def test_shap_values_land_on_their_words_and_add_up():
    found = rle_cli.explain(
        TEXT,
        lambda texts: [3 * ("great" in text) - ("dull" in text) for text in texts],
        method="shap",
        permutations=100,
    )
    assert found.baseline + sum(found.attributions) == pytest.approx(found.output)
    assert (found.parts[np.argmax(found.attributions)], found.parts[np.argmin(found.attributions)]) == ("great", "dull")
    assert found.model_calls <= 100


@pytest.mark.parametrize("method", ["ig", "ih"])
def test_a_gradient_method_is_refused_before_any_work(rle, toy_calls, method):
    ran = rle("evaluate", "--text", TEXT, *toy("sentiment"), "--methods", f"rle,{method}")
    assert (ran.status, "needs gradients" in ran.err, toy_calls(), Path("rle-out").exists()) == (2, True, [], False)


def test_a_missing_extra_is_named(rle, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    ran = rle("explain", "--text", TEXT, *toy("sentiment"), "--method", "lime")
    assert (ran.status, "[baselines]" in ran.err) == (2, True)
