"""What a ResNet-50 run on the CPU costs beside its model calls: start-up, memory, the fit, disk."""

import os
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.reporting import SAMPLES, run_python, run_rle
from rle_cli.results.files import read_result
from rle_cli.run.refitting import refit

REPEATS = 3


def main() -> None:
    print(f"rle --help: median {median(run_rle('--help').seconds for _ in range(7)):.2f} s of 7")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["RLE_CACHE_DIR"] = str(Path(scratch, "cache"))

        def explain(name: str, *options: object) -> tuple[object, Path]:
            out = Path(scratch, name)
            cost = run_rle("explain", SAMPLES / "coffee.jpg", "--device", "cpu", "--force", "--out", out, *options)
            return cost, next(out.glob("*/explanation.json")).parent

        print(f"first run, with conversion, 10 permutations: {explain('cold', '--permutations', 10)[0]}")
        for _ in range(REPEATS):
            bare = run_python("-c", "import timm; timm.create_model('resnet50', pretrained=True)")
            print(
                f"warm run, all of it, 10 permutations: {explain('warm', '--permutations', 10)[0]}; import timm and "
                f"load: {bare}"
            )
        for name, options in {
            "500": ("--permutations", 500),
            "5,000": ("--permutations", 5000),
            "grid 14": ("--grid", 14),
        }.items():
            cost, folder = explain(name, *options)
            result, started = read_result(folder), time.perf_counter()
            refit(result)
            fit = time.perf_counter() - started
            size = sum(path.stat().st_size for path in folder.iterdir()) / 1000
            print(
                f"{name}: {cost}; outside model calls {cost.seconds - result.seconds + fit:.1f} s; "
                f"fit {fit:.2f} s, {fit / result.seconds:.1%} of the method's time; result {size:.0f} kB",
                flush=True,
            )


if __name__ == "__main__":
    main()
