import errno
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import rle_cli
from rle_cli.results import store
from rle_cli.results.archive import open_archive
from tests.support import QUICK, TOYS, manifest, sentences, start_rle, stored_records, toy, wait_until

RUN = ("explain", "t.txt", "--lines", *QUICK)
COUNT = 8


@pytest.fixture(autouse=True)
def texts(own_folder):
    Path("t.txt").write_text(sentences(COUNT))


def test_a_rerun_asks_a_function_three_times_an_input_and_force_redoes_it(rle, toy_calls):
    first = rle(*RUN, *toy("sentiment"), "--json")
    calls = toy_calls()
    assert sum(count for _, count in calls) == sum(record["model_calls"] for record in first.records)
    assert rle(*RUN, *toy("sentiment"), "--json", "--batch-size", 5).out == first.out
    checks = toy_calls()[len(calls) :]
    assert sum(count for _, count in checks) == 3 * COUNT
    assert rle(*RUN, *toy("sentiment"), "--json", "--force").out == first.out
    assert [count for _, count in toy_calls()] == [count for _, count in calls + checks + calls]
    assert [(entry["input"], entry["status"], entry["folder"]) for entry in manifest("rle-out")] == [
        (record["input"], "done", Path(record["dir"]).name) for record in first.records
    ]


def test_a_result_does_not_depend_on_the_other_inputs(rle):
    assert (
        rle(*RUN, *toy("sentiment"), "--json").records[4]
        == rle(*RUN, *toy("sentiment"), "--json", "--rows", 5, "--force").record
    )


def test_other_bytes_models_or_settings_neither_reuse_nor_overwrite(rle):
    shutil.copy(TOYS, "own.py")
    Path("a.txt").write_text("a good film")

    def run(*more):
        return rle("explain", "a.txt", "--model", "own.py:sentiment", *QUICK, "--json", *more).record

    records = [run(), run("--seed", 1), run("--scores", "raw"), run("--target", 0)]
    Path("own.py").write_text(TOYS.read_text().replace('"good": 2.0', '"good": 5.0'))
    records.append(run())
    Path("a.txt").write_text("a dull film")
    records.append(run())
    assert len(stored_records("rle-out")) == 6
    assert [rle_cli.load(record["dir"]).output for record in records] == [2, 2, 2, -2, 5, 1]
    assert [entry["folder"] for entry in manifest("rle-out")] == [Path(records[k]["dir"]).name for k in (3, 5)]


def test_equal_names_in_different_folders_do_not_collide(rle):
    for folder in ("in/x", "in/y"):
        Path(folder).mkdir(parents=True)
        Path(folder, "a.txt").write_text("a good film")
    assert len({record["dir"] for record in rle("explain", "in", *toy("sentiment"), *QUICK, "--json").records}) == 2


def test_several_targets_share_their_calls(rle, toy_calls):
    against, favour = rle(*RUN, "--rows", 1, *toy("sentiment"), "--target", "NEGATIVE", "--target", 1, "--json").records
    assert sum(count for _, count in toy_calls()) == against["model_calls"] <= 100
    assert against["attributions"] == pytest.approx([-value for value in favour["attributions"]], abs=0.01)


def test_damaged_results_are_redone_and_missing_pictures_drawn_from_what_is_stored(rle, toy_calls):
    folder = Path(rle(*RUN, "--rows", 1, *toy("sentiment"), "--json").record["dir"])
    whole, calls = stored_records("rle-out"), toy_calls()
    rle(*RUN, "--rows", 1, *toy("sentiment"), "--pictures")
    assert (folder / "relations.png").exists()
    assert sum(count for _, count in toy_calls()[len(calls) :]) == 3  # only to see that the model is the same
    (folder / "explanation.json").write_text("{")
    rle(*RUN, "--rows", 1, *toy("sentiment"))
    assert stored_records("rle-out") == whole


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
@pytest.mark.slow
def test_after_a_signal_the_rerun_equals_an_unbroken_run(rle, sent, status):
    process = start_rle(*RUN, *toy("slow_sentiment"), preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(lambda: len(stored_records("rle-out")) >= 2)
    process.send_signal(sent)
    _, errors = process.communicate()
    assert process.returncode == status
    assert "Traceback" not in errors
    kept = len(stored_records("rle-out"))
    assert kept < COUNT
    assert f"{kept} reused" in rle(*RUN, *toy("slow_sentiment")).err
    rle(*RUN, *toy("slow_sentiment"), "--out", "unbroken")
    assert stored_records("rle-out") == stored_records("unbroken")
    assert manifest("rle-out") == manifest("unbroken")
    assert not any(path.is_dir() for path in Path("rle-out/.rle").iterdir())
    assert not list(Path("rle-out/.rle").glob("running-*"))


def test_a_full_disk_stops_the_run_and_keeps_what_is_finished(rle, monkeypatch):
    synced = []

    def filling_up(descriptor):
        synced.append(descriptor)
        if len(synced) > 17:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", filling_up)
        ran = rle(*RUN, *toy("sentiment"))
    assert (ran.status, "No space left on device" in ran.err) == (1, True)
    assert len(stored_records("rle-out")) == len(list(Path("rle-out").glob("t-*"))) == 2
    assert "2 reused, 6 explained" in rle(*RUN, *toy("sentiment")).err


def test_a_failed_redo_keeps_the_old_result(rle):
    rle(*RUN, *toy("sentiment"))
    before = stored_records("rle-out")
    process = start_rle(
        *RUN, *toy("sentiment"), "--force", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
    )
    assert "File too large" in process.communicate()[1]
    assert stored_records("rle-out") == before


def test_a_result_caught_between_two_renames_is_put_back(rle):
    folder = Path(rle(*RUN, "--rows", 1, *toy("sentiment"), "--json").record["dir"])
    Path("rle-out/.rle/00000000000000000000000000000000/replaced").mkdir(parents=True)
    folder.rename(Path("rle-out/.rle/00000000000000000000000000000000/replaced", folder.name))
    with store.Store(Path("rle-out")):
        assert rle_cli.load(folder).input == "t.txt:1"


@pytest.mark.slow
def test_shards_and_rivals_share_one_folder_and_equal_the_serial_run(rle):
    rle(*RUN, *toy("sentiment"), "--out", "serial")
    extras = [("--shard", "1/2"), ("--shard", "2/2"), ("--force",)]
    processes = [start_rle(*RUN, *toy("sentiment"), "--json", *extra) for extra in extras]
    assert [len(process.communicate()[0].splitlines()) for process in processes] == [4, 4, 8]
    assert [process.returncode for process in processes] == [0, 0, 0]
    assert stored_records("rle-out") == stored_records("serial")
    assert sorted(manifest("rle-out"), key=str) == sorted(manifest("serial"), key=str)


@pytest.mark.slow
def test_one_worker_for_each_device_equals_the_serial_run(rle, toy_calls):
    assert rle(*RUN, *toy("slow_sentiment"), "--device", "cpu,cpu").status == 0
    assert len({process for process, _ in toy_calls()} - {os.getpid()}) == 2
    rle(*RUN, *toy("slow_sentiment"), "--out", "serial")
    assert stored_records("rle-out") == stored_records("serial")


def test_a_dry_run_lists_the_work_and_writes_nothing(rle):
    rle(*RUN, "--rows", 1, *toy("sentiment"))
    before = sorted(Path().rglob("*"))
    ran = rle(*RUN, "gone.txt", *toy("sentiment"), "--dry-run")
    assert ran.out.splitlines()[:3] == [
        "failed    gone.txt: no such file or folder",
        "finished  t.txt:1",
        "to do     t.txt:2",
    ]
    assert "7 to do, 1 finished, 1 failed. Estimated time: about" in ran.out
    assert sorted(Path().rglob("*")) == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [((*toy("sentiment"), "--method", "ime"), "too few for ime on 16 parts"), (toy("misshapen_on_bad"), "shape")],
)
def test_what_does_not_suit_one_input_stays_with_it(rle, options, cause):
    Path("t.txt").write_text("good film\n" + "so bad " * 8 + "\ndull film\n")
    ran = rle(*RUN, *options)
    assert ran.status == 1
    assert [entry["status"] for entry in manifest("rle-out")] == ["done", "failed", "done"]
    assert cause in manifest("rle-out")[1]["error"]


def test_native_and_child_output_stays_out_of_the_json():
    output, errors = start_rle(*RUN, "--rows", 1, *toy("loud"), "--json").communicate()
    assert json.loads(output)["input"] == "t.txt:1"
    assert {"from native code", "from a child"} <= set(errors.splitlines())


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.slow
def test_a_full_standard_output_gets_one_line():
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "rle_cli", *map(str, (*RUN, *toy("sentiment"), "--json"))]
        process = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (process.returncode, "Traceback" in process.stderr) == (1, False)
    assert process.stderr.splitlines()[-1] == "error: cannot write the output: No space left on device"


def test_other_rows_and_other_models_get_summaries_of_their_own(rle):
    Path("rows.csv").write_text("a,b\n1,10\n2,20\n6,0\n3,3\n")
    for rows, model in (("1-2", "linear"), ("3-4", "linear"), ("1-2", "constant"), ("1-2", "linear")):
        rle("explain", "rows.csv", *toy(model), "--rows", rows, "--no-pictures")
    assert len(list(Path("rle-out").glob("rows_summary_*.csv"))) == 3


def test_a_deleted_result_is_missed_and_no_older_one_stands_in(rle):
    rle(*RUN, "--rows", 1, *toy("constant"))
    shutil.rmtree(rle(*RUN, "--rows", 1, *toy("sentiment"), "--json").record["dir"])
    archive = open_archive(Path("rle-out"))
    assert [stored.current for stored in archive.results] == [False]
    assert [(name, "has been deleted" in error) for name, error in archive.failures] == [("t.txt:1", True)]


def test_a_refit_keeps_the_latest_result_the_latest_and_names_foreign_samples(rle):
    for seed in (0, 1, 2, 1):
        folder = Path(rle(*RUN, "--rows", 1, *toy("sentiment"), "--seed", seed, "--json").record["dir"])
    assert rle("refit", "rle-out", "--out", "again").status == 0
    assert manifest("again") == manifest("rle-out")
    np.savez(folder / "samples.npz", weights=np.ones(3))
    ran = rle("refit", folder, "--out", "third")
    assert (ran.status, "not this result's" in ran.err) == (1, True)


def test_another_machines_staging_folder_is_left_until_it_is_old():
    fresh, old = (Path(f"out/.rle/{digit * 32}@elsewhere") for digit in "01")
    for staging in (fresh, old):
        staging.mkdir(parents=True)
    os.utime(old, (0, 0))
    with store.Store(Path("out")):
        assert (fresh.exists(), old.exists()) == (True, False)


def test_a_dry_run_makes_under_ten_calls(rle, toy_calls):
    rle(*RUN, *toy("sentiment"), "--dry-run")
    assert 0 < sum(count for _, count in toy_calls()) < 10
