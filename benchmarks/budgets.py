"""IROF against model calls and seconds, from evaluations of one model at several budgets.

python -m benchmarks.budgets DIR... [--picture FILE]
Only inputs that every method has at every budget count. Differences are from lime's largest budget.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.reporting import with_error
from rle_cli.analysis.evaluation import Scores
from rle_cli.core import Array
from rle_cli.render.evaluation import METHOD_COLOURS
from rle_cli.results.files import read_record
from rle_cli.stats import mean_and_error

FIELDS = ("irof", "insertion", "model_calls", "seconds")
Runs = dict[tuple[str, int], dict[str, Array]]  # (method, budget) -> each field, by input


def read_runs(folders: list[Path], methods: list[str]) -> Runs:
    found: dict[tuple[str, int], dict[str, Scores]] = defaultdict(dict)
    for path in (path for folder in folders for path in folder.glob("*/evaluation.json")):
        record = read_record(path.parent)
        if record.method in methods:
            scores = Scores.model_validate_json(path.read_bytes())
            found[record.method, record.settings["permutations"]][record.input_sha256] = scores
    shared = sorted(set.intersection(*map(set, found.values())))
    return {
        run: {field: np.array([getattr(found[run][key], field) for key in shared]) for field in FIELDS}
        for run in sorted(found)
    }


def draw(runs: Runs, reference: dict[str, Array], path: Path) -> None:
    figure = Figure(figsize=(8, 3.2), dpi=120, layout="constrained")
    for axes, cost in zip(figure.subplots(1, 2, sharey=True), ("model_calls", "seconds"), strict=True):
        axes.axhline(0, color="lightgrey")
        for method in dict.fromkeys(method for method, _ in runs):
            own = [run for (name, _), run in runs.items() if name == method]
            leads, errors = zip(*(mean_and_error(run["irof"] - reference["irof"]) for run in own), strict=True)
            costs = [run[cost].mean() for run in own]
            axes.errorbar(costs, leads, errors, marker="o", capsize=3, color=METHOD_COLOURS[method], label=method)
        axes.set(xlabel=cost.replace("_", " "), xlim=(0, None))
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("IROF less lime's at its full budget")
    figure.axes[0].legend(frameon=False, loc="lower right")
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--methods", default="rle,lime")
    parser.add_argument("--picture", type=Path)
    arguments = parser.parse_args()
    runs = read_runs(arguments.folders, arguments.methods.split(","))
    reference = runs[max(run for run in runs if run[0] == "lime")]
    for (method, budget), run in runs.items():
        measures = (
            f"{name} {with_error(run[name])} ({with_error(run[name] - reference[name])})" for name in FIELDS[:2]
        )
        print(
            f"{method} at {budget}: {', '.join(measures)}, {run['model_calls'].mean():.0f} calls, "
            f"{run['seconds'].mean():.1f} s, n = {len(run['irof'])}"
        )
    if arguments.picture:
        draw(runs, reference, arguments.picture)


if __name__ == "__main__":
    main()
