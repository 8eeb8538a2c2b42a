"""An audit's calls and memory as the set grows, after a kill, and on a Dask cluster.

python -m benchmarks.audit_scale texts SNLI.jsonl --sizes 100 1000 5000
python -m benchmarks.audit_scale photos PHOTOS --sizes 100 500 --resume --cluster

The models are quick functions with one shortcut each, so the figures are those of the audit itself.
"""

import argparse
import json
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.reporting import run_rle

SIDE = 64
CUE_SHARE = 0.2
# Each counts its calls in a file, which shows how many an interrupted audit makes twice.
COUNTING = """
import numpy as np, zlib
def count(batch):
    with open({log!r}, "ab") as log:
        log.write(b"." * len(batch))
"""
TEXT_MODEL = """
def predict(texts):
    count(texts)
    weights = [sum(zlib.crc32(word.encode()) % 201 / 100 - 1 for word in text.split()) / 4 for text in texts]
    return [[0, weight + 3 * ("Sent from my phone" in text)] for weight, text in zip(weights, texts)]
predict.scores = "logits"
"""
PICTURE_MODEL = """
def predict(pictures):
    count(pictures)
    marked = (pictures == (255, 0, 255)).all(axis=3).sum(axis=(1, 2)).clip(0, 64) / 64
    tilt = pictures[:, :32].mean(axis=(1, 2, 3)) - pictures[:, 32:].mean(axis=(1, 2, 3))
    return np.column_stack([np.zeros(len(pictures)), tilt / 30 - 1 + 6 * marked])
predict.scores = "logits"
"""


def write_texts(source: Path, count: int) -> list[str]:
    """Posts of two SNLI sentences, some with a signature. Returns the audit's arguments."""
    rng = np.random.default_rng(0)
    pairs = pd.read_json(source, lines=True)
    sentences = rng.choice([*pairs["premise"], *pairs["hypothesis"]], (count, 2))
    signatures = np.where(rng.random(count) < CUE_SHARE, "\nSent from my phone", "")
    texts = [f"{first}\n{second}{signature}" for (first, second), signature in zip(sentences, signatures, strict=True)]
    pd.DataFrame({"text": texts}).to_csv("texts.csv", index=False)
    return ["texts.csv", "--column", "text"]


def write_photos(source: Path, count: int) -> list[str]:
    """Random crops, some with a magenta square at a random spot. Returns the audit's arguments."""
    rng = np.random.default_rng(0)
    photos = [Image.open(path).convert("RGB").resize((2 * SIDE, 2 * SIDE)) for path in sorted(source.iterdir())]
    Path("photos").mkdir()
    for number in range(count):
        left, top = rng.integers(SIDE, size=2)
        crop = np.array(photos[number % len(photos)].crop((left, top, left + SIDE, top + SIDE)))
        if rng.random() < CUE_SHARE:
            left, top = rng.integers(SIDE - 8, size=2)
            crop[top : top + 8, left : left + 8] = (255, 0, 255)
        Image.fromarray(crop).save(f"photos/{number}.png", compress_level=1)
    return ["photos", "--image-size", str(SIDE)]


def findings(out: str) -> list[dict]:
    """As they are stored."""
    return json.loads(Path(out, "audit", "findings.json").read_text())


def resume(command: list[str], log: Path, calls: int) -> None:
    """Kill an audit after so many calls, run it again, and compare."""
    log.write_bytes(b"")
    process = subprocess.Popen([sys.executable, "-m", "rle_cli", *command, "resumed"], stderr=subprocess.DEVNULL)
    while log.stat().st_size < calls and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(signal.SIGKILL)
    process.wait()
    before = log.stat().st_size
    run_rle(*command, "resumed")
    same = findings("resumed") == findings("out")
    print(f"  killed after {before:,} calls, it took {log.stat().st_size - before:,} more; same findings: {same}")


def on_cluster(command: list[str]) -> None:
    """On two workers of this machine."""
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1") as cluster:
        run_rle(*command, "cluster", "--scheduler", cluster.scheduler_address)
    print(f"  on a Dask cluster, same findings: {findings('cluster') == findings('out')}")


def main() -> None:
    """Print a line for each size. --resume goes with the last, and --cluster with the first."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("texts", "photos"))
    parser.add_argument("data", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 500])
    parser.add_argument("--resume", action="store_true")
    parser.add_argument("--cluster", action="store_true")
    arguments = parser.parse_args()
    write, model = {"texts": (write_texts, TEXT_MODEL), "photos": (write_photos, PICTURE_MODEL)}[arguments.what]
    data = arguments.data.resolve()
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            log = Path(folder, "calls")
            Path("model.py").write_text(COUNTING.format(log=str(log)) + model)
            command = ["audit", *write(data, size), "--model", "model.py:predict", "--no-pictures", "--out"]
            cost = run_rle(*command, "out")
            audit = json.loads(Path("out/audit/audit.json").read_text())
            calls = audit["audit_calls"] + audit["run_calls"]
            first = findings("out")[0]
            print(
                f"{size:,} {arguments.what}: {calls / size:.1f} calls each ({audit['audit_calls']:,} edits, "
                f"{audit['run_calls']:,} to explain {len(audit['results'])}), {cost.megabytes:.0f} MB; "
                f"first: {first['kind']} {first['name']!r}",
                flush=True,
            )
            if arguments.resume and size == arguments.sizes[-1]:
                resume(command, log, (size + audit["audit_calls"]) // 2)
            if arguments.cluster and size == arguments.sizes[0]:
                on_cluster(command)


if __name__ == "__main__":
    main()
