"""Once a run has seen that a model changed, the results that nobody has checked since no longer count."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import rle_cli
from tests.support import QUICK, toy

MODEL = """
import json

def predict(texts):
    weights = json.load(open("weights.json"))
    return [[0, sum(weights.get(word, 0) for word in text.split())] for text in texts]

predict.scores = "logits"
"""
ROWS = ("d.csv", "--column", "text")


@pytest.fixture
def explain(rle):
    Path("model.py").write_text(MODEL)
    Path("d.csv").write_text("text\nfine film\ngood film\nbad film\n")
    train(fine=1, good=2, bad=-2)

    def run(*inputs):
        ran = rle("explain", *inputs, "--model", "model.py:predict", "--target", 1, *QUICK)
        assert ran.status == 0, ran.err

    return run


def train(**weights):
    Path("weights.json").write_text(json.dumps(weights))


def standing(out="rle-out"):
    """The outputs that count, and the inputs that have to be explained again."""
    run = rle_cli.load_run(out)
    return [round(result.output, 3) for result in run], [name for name, _ in run.failures]


def test_a_partial_rerun_leaves_the_other_rows_to_be_explained_again(explain, rle):
    rle("explain", *ROWS, "--rows", 3, *toy("constant"), *QUICK)
    others, _ = standing()
    explain(*ROWS)
    shutil.copytree("rle-out", "before")
    train(fine=3, good=-2, bad=2)
    explain(*ROWS, "--rows", 1)
    assert standing() == ([3, *others], ["d.csv#2", "d.csv#3"])
    assert len(list(Path("rle-out").glob("*/explanation.json"))) == 4

    assert "d.csv#2 is not in the table: the model has changed" in rle("export", "rle-out", "--to", "e.csv").err
    assert "d.csv#2" not in set(pd.read_csv("e.csv")["input"])
    changes = rle("diff", "before", "rle-out", "--json").records
    assert [change["input"] for change in changes if change["kind"] == "missing"] == ["d.csv#2", "d.csv#3"]
    rle("refit", "rle-out", "--out", "refitted")
    assert standing("refitted")[1] == ["d.csv#2", "d.csv#3"]

    explain(*ROWS)
    outputs, stale = standing()
    assert (sorted(outputs), stale) == (sorted([3, -2, 2, *others]), [])
    assert not list(Path("rle-out").glob("*/stale*"))


@pytest.mark.parametrize(
    "runs",
    [
        [ROWS],
        [(*ROWS, "--shard", f"{shard}/3") for shard in (1, 2, 3)],
        [("--text", text) for text in ("bad film", "fine film", "good film")],
    ],
    ids=["whole", "shards", "xargs"],
)
def test_a_full_rerun_ends_current_even_if_its_first_inputs_show_no_change(explain, runs):
    for inputs in runs:
        explain(*inputs)
    train(fine=1, good=5, bad=-2)
    for inputs in runs:
        explain(*inputs)
    outputs, stale = standing()
    assert (sorted(outputs), stale) == ([-2, 1, 5], [])


def test_a_change_in_the_models_own_file_counts_too_until_it_is_undone(explain):
    explain(*ROWS)
    Path("model.py").write_text(MODEL.replace("sum(", "2 * sum("))
    explain(*ROWS, "--rows", 1)
    assert standing() == ([2], ["d.csv#2", "d.csv#3"])
    Path("model.py").write_text(MODEL)
    explain(*ROWS)
    assert standing() == ([1, 2, -2], [])
