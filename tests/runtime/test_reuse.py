"""A stored result is reused only while the model answers as it did."""

import json
from pathlib import Path

import pytest

from tests.support import QUICK

MODEL = """
import json, os, random
WEIGHTS = json.load(open("weights.json"))

def predict(texts):
    if os.path.exists("down"):
        raise ConnectionError("down")
    noise = WEIGHTS.get("noise", 0)
    return [[0, sum(WEIGHTS.get(word, 0) for word in text.split()) + random.gauss(0, noise)] for text in texts]

predict.scores = "logits"
"""


@pytest.fixture
def explain(rle):
    Path("model.py").write_text(MODEL)

    def run(**weights):
        Path("weights.json").write_text(json.dumps(weights))
        return rle("explain", "--text", "good film today", "--model", "model.py:predict", "--target", 1, *QUICK)

    return run


def stored():
    (path,) = Path("rle-out").glob("*/explanation.json")
    return path, json.loads(path.read_text())


@pytest.mark.parametrize(
    ("weights", "attributions"),
    [({"good": -2}, [-2, 0, 0]), ({"good": 2.01}, [2.01, 0, 0]), ({"good": -1, "film": 1, "today": 2}, [-1, 1, 2])],
    ids=["other class", "slightly", "same prediction"],
)
def test_new_weights_behind_a_function_give_a_new_result(explain, weights, attributions):
    explain(good=2)
    assert "reused" in explain(good=2).out
    ran = explain(**weights)
    assert "no longer answers as it did" in ran.err
    assert stored()[1]["attributions"] == pytest.approx(attributions, abs=1e-3)


def test_a_random_model_is_reused_within_its_noise(explain):
    explain(good=2, noise=0.01)
    assert "reused" in explain(good=2, noise=0.001).out
    assert "reused" not in explain(good=3, noise=0.01).out


def test_a_model_that_is_down_confirms_nothing_and_loses_nothing(explain):
    explain(good=2)
    before = stored()
    Path("down").touch()
    ran = explain(good=2)
    assert (ran.status, "ConnectionError: down" in ran.err) == (1, True)
    assert stored() == before


def test_a_result_without_a_witness_is_checked_by_its_prediction(explain):
    explain(good=2)
    stored()[0].with_name("witness.json").unlink()
    assert "reused" in explain(good=2).out
    explain(good=1)
    assert stored()[1]["output"] == pytest.approx(1)


def test_a_model_known_by_its_files_is_asked_only_about_another_versions_results(rle, toy_calls, monkeypatch):
    monkeypatch.setattr("rle_cli.models.sources.functions.FunctionModel.is_fully_identified", True)
    Path("known.py").write_text(Path(__file__).parents[1].joinpath("toys.py").read_text())
    run = ("explain", "--text", "good film", "--model", "known.py:sentiment", *QUICK)
    rle(*run)
    calls = toy_calls()
    assert "reused" in rle(*run).out
    assert toy_calls() == calls

    path, record = stored()
    right = record["prediction"]
    record["environment"]["versions"]["rle"] = "0.1.0"
    path.write_text(json.dumps(record | {"prediction": 0.6}))
    rle(*run)
    assert stored()[1]["prediction"] == right
