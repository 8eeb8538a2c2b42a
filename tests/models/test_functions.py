from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, softmax

import rle_cli
from rle_cli.targets.scales import target_scores
from tests import toys
from tests.support import CAT, QUICK, TOYS, toy

TEXT = "a good film with a dull end"


@pytest.mark.parametrize(
    ("output", "scores", "prediction", "scale"),
    [
        ([0.2, 0.8], None, 0.8, "log-odds"),
        ([1.0, 3.0], None, expit(2), "log-odds"),
        ([1.0, 3.0], "multilabel", expit(3), "log-odds"),
        ([1.0, 3.0], "raw", 3, "raw"),
        (-2.0, None, -2, "raw"),
        (-2.0, "logits", expit(-2), "log-odds"),
        (0.25, "probabilities", 0.25, "log-odds"),
    ],
)
def test_kinds_of_scores(output, scores, prediction, scale):
    found = rle_cli.explain(TEXT, lambda texts: [output] * len(texts), scores=scores, permutations=10)
    assert (found.prediction, found.scale) == (pytest.approx(prediction), scale)


def test_log_odds_do_not_saturate():
    logits = np.array([[0, 60, 0], [0, 61, 0]], dtype=np.float32)
    expected = pytest.approx(np.array([60, 61]) - np.log(2))
    assert target_scores(logits, [1], "logits", "log-odds")[:, 0] == expected
    assert target_scores(softmax(logits, axis=1), [1], "probabilities", "log-odds")[:, 0] == expected


def test_the_batch_halves_when_memory_runs_out_and_nothing_else_changes():
    def cramped(texts):
        if len(texts) > 10:
            raise RuntimeError("MPS backend out of memory")
        return toys.sentiment(texts)

    expected = rle_cli.explain(TEXT, toys.sentiment, permutations=200)
    assert rle_cli.explain(TEXT, cramped, permutations=200).relations == expected.relations
    assert rle_cli.explain(TEXT, toys.sentiment, permutations=200, batch_size=3).relations == expected.relations
    assert expected.attributions == pytest.approx([0, 2, 0, 0, 0, -1, 0])


def test_a_failing_input_does_not_stop_the_others_or_spoil_the_json(rle):
    ran = rle(
        "explain", "missing.txt", "--text", "a boom", "--text", "a nan", "--text", TEXT, *toy("fussy"), *QUICK, "--json"
    )
    assert ran.status == 1
    errors = [record.get("error") for record in ran.records]
    assert errors == [
        "no such file or folder",
        "the model raised RuntimeError: cannot take boom (on this input)",
        "the model returned NaN or infinity on this input",
        None,
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--model", "resnet5O"), "Did you mean 'resnet50'"),
        (("--model", "torchvision:resnet5"), "Did you mean 'resnet50'"),
        (("--model", "nowhere.joblib"), "no such file"),
        (("--model", TOYS), "needs the function's name"),
        (toy("cornr"), "Did you mean 'corner'"),
        (toy("misshapen"), "returned shape (2, 2)"),
        (("--model", "broken.py:f"), "failed on import: SyntaxError"),
        (("--model", "broken.pt2"), "cannot be loaded"),
        ((*toy("corner"), "--labels", "a,b,c"), "3 labels"),
        ((*toy("corner"), "--labels", "empty.txt"), "is empty"),
        ((*toy("corner"), "--labels", "BROKEN.JSON"), "is not JSON on line 2"),
        ((*toy("corner"), "--target", "cat"), "The classes are: 0, 1"),
        ((*toy("corner"), "--weights", "own.pt"), "--weights goes with"),
        ((*toy("corner"), "--method", "ih"), "does not take image"),
        ((*toy("corner"), "--reference", "blur"), "--reference goes with ime"),
        (("--model", "resnet18", "--device", "cuda:99"), "not available"),
    ],
)
def test_a_wrong_model_or_option_gets_one_line(rle, arguments, message):
    Path("broken.py").write_text("def f(:")
    Path("empty.txt").touch()
    Path("BROKEN.JSON").write_text('["cat",\n dog]')
    Path("broken.pt2").write_text("not an export")
    ran = rle("explain", CAT, *arguments)
    assert ran.status == 2
    assert ran.err.splitlines()[-1].startswith("error: ")
    assert message in ran.err.splitlines()[-1]
