"""An input that crashes or hangs the model fails by name, and the others finish."""

import os
import signal
from pathlib import Path

import joblib
import pytest

import rle_cli
from tests.support import QUICK, manifest, start_rle, wait_until

FUNCTION = """
import os, sqlite3, sys, time
database = sqlite3.connect(":memory:")  # works only on the thread that opened it

def predict(texts):
    database.execute("select 1")
    scores = [[0, text.count("good")] for text in texts]
    if any("boom" in text for text in texts):
        {fault}
    return scores

predict.scores = "logits"
"""
ESTIMATOR = """
import os, time

class Fragile:
    def predict(self, rows):
        if (rows["a"] == 13).any():
            {fault}
        return 2 * rows["a"] + rows["b"]
"""
RUN = ("explain", "t.txt", "--lines", "--model", "model.py:predict", *QUICK)
ROWS = ("explain", "rows.csv", "--model", "model.joblib", "--background", "usual.csv", "--no-pictures")


def write_function(fault):
    Path("t.txt").write_text("good film\nboom good film\na good good plot\n")
    Path("model.py").write_text(FUNCTION.format(fault=fault))


def write_estimator(fault, monkeypatch):
    Path("fragile.py").write_text(ESTIMATOR.format(fault=fault))
    monkeypatch.syspath_prepend(Path.cwd())
    joblib.dump(__import__("fragile").Fragile(), "model.joblib")
    Path("rows.csv").write_text("a,b\n1,2\n13,2\n3,4\n")
    Path("usual.csv").write_text("a,b\n0,0\n1,1\n")


def assert_only_the_second_failed(ran, cause):
    assert ran.status == 1, ran.err
    entries = sorted(manifest("rle-out"), key=lambda entry: entry["input"])
    assert [entry["status"] for entry in entries] == ["done", "failed", "done"]
    assert cause in entries[1]["error"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("os.kill(os.getpid(), 11)", "crashed with signal 11"),
        ("os._exit(0)", "ended its process with exit status 0"),
        ("sys.exit(0)", "raised SystemExit"),
        ("raise MemoryError", "out of memory"),
        ("time.sleep(999)", "gave no answer within 2 s"),
    ],
)
def test_a_function_that_breaks_on_one_input(rle, fault, cause):
    write_function(fault)
    assert_only_the_second_failed(rle(*RUN, "--timeout", 2), cause)


def test_a_function_may_empty_its_batch(rle):
    write_function("texts.clear()")
    assert rle(*RUN, "--json").records[1]["attributions"] == pytest.approx([0, 1, 0], abs=1e-6)

    def popping(texts):
        return [texts.pop(0).count("good") for _ in range(len(texts))]

    assert rle_cli.explain("good film", popping).attributions == pytest.approx([1, 0], abs=1e-6)


def test_a_file_that_crashes_on_import_is_bad_usage(rle):
    write_function("pass")
    Path("model.py").write_text("import os\nos.abort()")
    ran = rle(*RUN)
    assert (ran.status, "crashed with signal 6" in ran.err) == (2, True)


@pytest.mark.slow
def test_ctrl_c_does_not_wait_for_a_hung_function_and_leaves_no_process():
    write_function('open("pid", "w").write(str(os.getpid())); time.sleep(999)')
    process = start_rle(*RUN, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(lambda: Path("pid").exists() and Path("pid").read_text())
    process.send_signal(signal.SIGINT)
    _, errors = process.communicate(timeout=40)  # well short of the call's own limit
    assert (process.returncode, "Traceback" in errors) == (130, False)
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)


@pytest.mark.slow
def test_after_a_model_has_crashed_rle_every_rerun_names_the_input(rle, monkeypatch):
    write_estimator("os.kill(os.getpid(), 11)", monkeypatch)
    first = start_rle(*ROWS)
    first.communicate()
    assert first.returncode == -11
    assert_only_the_second_failed(rle(*ROWS), "crashed with signal 11")
    assert len(list(Path("rle-out/.rle").glob("running-*"))) == 1  # so the next run is as careful
    assert [result.prediction for result in rle_cli.load_run("rle-out")] == [4, 10]


@pytest.mark.slow
def test_after_a_hung_run_is_killed_the_rerun_names_the_input(rle, monkeypatch):
    write_estimator('open("hung", "w"); time.sleep(999)', monkeypatch)
    first = start_rle(*ROWS)
    wait_until(Path("hung").exists)
    first.kill()
    first.communicate()
    monkeypatch.setattr("rle_cli.runtime.crash_marks._OWN_WORK_SECONDS", 9)
    assert_only_the_second_failed(rle(*ROWS, "--timeout", 1), "gave no answer within 10 s")
