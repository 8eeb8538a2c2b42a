import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import rle_cli
from benchmarks.diff_alarms import alarms
from tests import toys
from tests.support import QUICK, sentences, toy

TEXT = "the film was good and the end dull"


@pytest.mark.parametrize("method", ["rle", "ime"])
@pytest.mark.slow
def test_a_new_seed_alone_is_no_change_and_a_shortcut_is(method):
    by_seed, by_shortcut = np.array([alarms(method, trial, inputs=2) for trial in range(6)]).T
    assert not by_seed.any()
    assert by_shortcut.all()


def test_a_shortcut_that_leaves_the_prediction_alone_is_named(rle):
    def with_shortcut(texts):
        return toys.sentiment(texts) + np.outer(["end film" in text for text in texts], [0, 3])

    rle_cli.explain(TEXT, toys.sentiment, out="old", pictures=False, labels="a,b")
    rle_cli.explain(TEXT, with_shortcut, out="new", pictures=False, labels="a,b", seed=1)
    ran = rle("diff", "old", "new", "--json", "--markdown", "summary.md")
    assert ran.status == 1
    assert [change["detail"].split(":")[0] for change in ran.records if change["kind"] == "pair"][:1] == [
        "film + end (adjacent)"
    ]
    assert "prediction" not in {change["kind"] for change in ran.records}
    assert "| pair | film + end (adjacent)" in Path("summary.md").read_text()


def test_predictions_missing_and_failing_inputs_are_changes(rle):
    Path("t.txt").write_text("a good film\nfine work\nso dull\n")
    run = ("explain", "t.txt", "--lines", *toy("fussy"), *QUICK)
    rle(*run, "--out", "old")
    Path("t.txt").write_text("a bad film\nboom\n")
    rle(*run, "--out", "new")
    changes = {(change["input"], change["detail"][:13]) for change in rle("diff", "old", "new", "--json").records}
    assert {("t.txt:1", "top class 1 →"), ("t.txt:2", "now fails: th"), ("t.txt:3", "has no rle re")} <= changes


def test_moved_inputs_match_and_superseded_results_are_left_out(rle):
    Path("a").mkdir()
    Path("a/t.txt").write_text(sentences(2))
    shutil.copytree("a", "b")
    rle("explain", "a", "--lines", *toy("sentiment"), *QUICK, "--out", "old")
    for model in ("sentiment", "constant", "sentiment"):  # the last run only reuses the first
        rle("explain", "b", "--lines", *toy(model), *QUICK, "--out", "new")
    ran = rle("diff", "old", "new")
    assert (ran.status, "2 results matched" in ran.out) == (0, True)


def test_an_empty_folder_is_an_error_not_a_pass(rle):
    Path("old").mkdir()
    assert rle("diff", "old", "old").status == rle("diff", "gone", "old").status == 2


def test_two_revisions_of_a_method_are_compared_by_prediction_only(rle):
    record = rle(
        "explain", "--text", "it was not bad", *toy("sentiment"), "--out", "old", "--no-pictures", "--json"
    ).record
    path = Path("new", Path(record.pop("dir")).name, "explanation.json")
    path.parent.mkdir(parents=True)
    moved = record | {"attributions": [-value for value in record["attributions"]]}

    def diff(changes):
        path.write_text(json.dumps(moved | changes))
        return rle("diff", "old", "new")

    assert diff({}).status == 1
    revised = diff({"method_revision": 99})
    assert (revised.status, "prediction only (another revision of the method" in revised.out) == (0, True)
    assert "prediction: positive" in diff({"method_revision": 99, "prediction": 0.1}).out
