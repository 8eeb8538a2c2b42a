import os
import signal
from pathlib import Path

import distributed
import pytest
from PIL import Image

from tests.support import QUICK, bright_corner, sentences, start_rle, stored_records, wait_until

MODEL = """
import os, time
import numpy as np

with open(os.environ["TOY_LOG"], "a") as log:
    log.write(f"{os.getpid()} 0\\n")  # once for each load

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
