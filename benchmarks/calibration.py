"""Are the reported errors the real spread across seeds, and how well do two seeds agree?

python -m benchmarks.calibration INPUT... [--model NAME] [--lines] [--rows RANGES]
Other options go to `rle explain`. Results are kept under --out, so a rerun goes on or is free.
"""

import argparse
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np

import rle_cli
from benchmarks.reporting import run_rle, with_error
from rle_cli.diff import compare_runs
from rle_cli.stats import correlation, upper_triangle

FAMILIES = {
    "attributions": lambda record: (record.attributions, record.stderr),
    "own effects": lambda record: (np.diag(record.relations), np.diag(record.relations_stderr)),
    "adjacent pairs": lambda record: map(upper_triangle, np.array([record.relations, record.relations_stderr])),
    "together": lambda record: map(upper_triangle, np.array([record.together, record.together_stderr])),
}


def spread_over_error(values: object, errors: object) -> float:
    """(seeds, k) estimates and errors: the root mean variance across seeds over that reported."""
    return float(np.sqrt(np.var(values, axis=0, ddof=1).mean() / np.mean(np.square(errors))))


def agreement(runs: list[rle_cli.Result], of_pairs: bool) -> float:
    vectors = [upper_triangle(np.array(run.relations)) if of_pairs else np.array(run.attributions) for run in runs]
    return float(np.mean([correlation(a, b) or 0 for a, b in combinations(vectors, 2)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--out", type=Path, default=Path("bench-out/calibration"))
    arguments, options = parser.parse_known_args()
    runs: dict[str, dict[str, list[rle_cli.Result]]] = {"rle": defaultdict(list), "rle-paper": defaultdict(list)}
    for method, seeds in (("rle", arguments.seeds), ("rle-paper", 2)):
        for seed in range(seeds):
            out = arguments.out / f"{method}-{seed}"
            run_rle("explain", *options, "--method", method, "--seed", seed, "--no-pictures", "--out", out)
            for path in sorted(out.glob("*/explanation.json")):
                record = rle_cli.load(path.parent)
                runs[method][record.input].append(record)
    for name, family in FAMILIES.items():
        inputs = [records for records in runs["rle"].values() if name != "together" or records[0].together]
        ratios = [spread_over_error(*zip(*map(family, records), strict=True)) for records in inputs]
        print(f"spread / error, {name}: {with_error(ratios, 2)}  each input: {np.round(ratios, 2)}")
    measures = {
        "agreement of attributions": lambda records: agreement(records, False),
        "agreement of pairs": lambda records: agreement(records, True),
        "held-out R²": lambda records: np.mean([record.fidelity for record in records]),
    }
    for name, measure in measures.items():
        ours, theirs = (np.array([measure(by_input[key]) for key in runs["rle"]]) for by_input in runs.values())
        print(
            f"{name}: rle {with_error(ours, 2)}, rle-paper {with_error(theirs, 2)}, difference "
            f"{with_error(ours - theirs, 2)}, n = {len(ours)}"
        )
    folders = [arguments.out / f"rle-{seed}" for seed in range(arguments.seeds)]
    alarms = [bool(compare_runs(old, new, 0.001).changes) for old, new in combinations(folders, 2)]
    print(f"rle diff raises an alarm for {sum(alarms)} of {len(alarms)} pairs of seeds")


if __name__ == "__main__":
    main()
