import os
import re
import shlex
import signal
import socket
import subprocess
import sys
from pathlib import Path

import distributed
import pytest
from PIL import Image

from rle_cli.errors import RleError
from rle_cli.runtime.cluster import ClusterBackend
from rle_cli.settings import make_settings
from tests.support import CAT, QUICK, ROOT, bright_corner, sentences, start_rle, stored_records, toy, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.thorough]

MODEL = """
import os, time
import numpy as np

with open(os.environ["TOY_LOG"], "a") as log:
    log.write(f"{os.getppid()} 0\\n")  # once for each load, by the worker that started this process

def predict(batch):
    time.sleep(0.15)
    return [len(text) + text.find("good") for text in batch] if isinstance(batch, list) else batch[:, 0, 0, 0]
"""


@pytest.fixture
def cluster(toy_calls, tmp_path):
    """Two workers on loopback, in a folder of their own where the run's relative paths lead nowhere."""
    (tmp_path / "elsewhere").mkdir()
    os.chdir(tmp_path / "elsewhere")
    options = {"host": "127.0.0.1", "protocol": "tcp://", "processes": True, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as started:
        (tmp_path / "client").mkdir()
        os.chdir(tmp_path / "client")
        yield started


def test_a_cluster_that_loses_a_worker_gives_the_serial_results(rle, cluster, toy_calls):
    Path("model.py").write_text(MODEL)
    Path("t.txt").write_text(sentences(14))
    run = ("explain", "t.txt", "--lines", "--model", "model.py:predict", *QUICK)
    client = start_rle(*run, "--scheduler", cluster.scheduler_address)
    wait_until(lambda: len(toy_calls()) == 2 and len(stored_records("rle-out")) >= 2)
    os.kill(toy_calls()[0][0], signal.SIGKILL)
    assert len(stored_records("rle-out")) < 14
    _, errors = client.communicate(timeout=180)
    assert client.returncode == 0, errors
    loads = [process for process, _ in toy_calls()]
    assert len(loads) == len(set(loads))
    assert client.pid not in loads
    rle(*run, "--out", "serial")
    assert stored_records("rle-out") == stored_records("serial")
    assert len(stored_records("serial")) == 14

    Image.fromarray(bright_corner()).save("a.png")
    Path("b.png").write_text("no picture")
    run = ("explain", "a.png", "b.png", "--model", "model.py:predict", "--permutations", 30, "--json")
    remote, local = rle(*run, "--scheduler", cluster.scheduler_address), rle(*run, "--force")
    assert (remote.status, sorted(remote.out.splitlines())) == (1, sorted(local.out.splitlines()))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


def test_the_manuals_recipe_runs_resnet_18_and_a_lost_scheduler_gets_one_line():
    port = free_port()
    recipe = "\n".join(re.findall(r"^dask .*", (ROOT / "docs/batch.md").read_text(), re.MULTILINE))
    recipe = recipe.replace("HOST", "127.0.0.1").replace("8786", port).replace("8787", free_port())
    scheduler, worker = (
        subprocess.Popen([sys.executable, "-m", *shlex.split(command)], stderr=subprocess.DEVNULL)
        for command in recipe.splitlines()
    )
    try:
        address = ("--scheduler", f"tcp://127.0.0.1:{port}")
        client = start_rle("explain", CAT, "--model", "resnet18", "--engine", "torch", "--permutations", 12, *address)
        output, errors = client.communicate(timeout=240)
        assert (client.returncode, "cat" in output) == (0, True), errors

        Path("t.txt").write_text(sentences(40))
        client = start_rle("explain", "t.txt", "--lines", *toy("slow_sentiment"), *QUICK, *address)
        wait_until(lambda: len(stored_records("rle-out")) >= 2)
        scheduler.kill()
        _, errors = client.communicate(timeout=240)
        assert (client.returncode, "Traceback" in errors) == (1, False), errors
        assert errors.splitlines()[-1].startswith("error: the cluster was lost")
    finally:
        for process in (scheduler, worker):
            process.kill()
            process.wait()


def test_a_cluster_with_no_worker_left_is_not_waited_for(rle, cluster, monkeypatch):
    monkeypatch.setattr("rle_cli.runtime.cluster._SECONDS_BETWEEN_CHECKS", 0.1)
    backend = ClusterBackend(make_settings({"scheduler": cluster.scheduler_address}))
    monkeypatch.setattr("rle_cli.runtime.cluster._WORKER_SECONDS", 0.5)
    cluster.scale(0)
    wait_until(lambda: not cluster.scheduler.workers)
    with pytest.raises(RleError, match="workers are gone"):
        backend.call("describe", "text")
    backend.abandon()
