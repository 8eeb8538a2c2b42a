"""IROF and insertion against model calls, from evaluations of one model at several budgets.

python -m benchmarks.budgets DIR... [--less METHOD BUDGET] [--picture FILE]
Only inputs that every method has at every budget count, and differences are paired by input.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.reporting import with_error
from rle_cli.core import Array
from rle_cli.evaluation.scores import MEASURES, Scores
from rle_cli.presentation.figures.evaluation import METHOD_COLOURS
from rle_cli.results.files import read_explanation
from rle_cli.stats import mean_and_error

FIELDS = ("irof", "insertion", "model_calls")
Runs = dict[tuple[str, int], dict[str, Array]]  # (method, budget) -> each field, by input


def read_runs(folders: list[Path]) -> Runs:
    found: dict[tuple[str, int], dict[str, Scores]] = defaultdict(dict)
    for path in (path for folder in folders for path in folder.glob("*/evaluation.json")):
        explanation = read_explanation(path.parent)
        scores = Scores.model_validate_json(path.read_bytes())
        found[explanation.provenance.method, explanation.provenance.settings["permutations"]][
            explanation.input.sha256
        ] = scores
    shared = sorted(set.intersection(*map(set, found.values())))
    return {
        run: {field: np.array([getattr(found[run][key], field) for key in shared]) for field in FIELDS}
        for run in sorted(found)
    }


def draw(runs: Runs, reference: dict[str, Array], reference_name: str, path: Path) -> None:
    figure = Figure(figsize=(8, 3.2), dpi=120, layout="constrained")
    for axes, measure in zip(figure.subplots(1, 2, sharey=True), FIELDS[:2], strict=True):
        axes.axhline(0, color="lightgrey")
        for method in dict.fromkeys(method for method, _ in runs):
            own = [run for (name, _), run in runs.items() if name == method]
            leads, errors = zip(*(mean_and_error(run[measure] - reference[measure]) for run in own), strict=True)
            calls = [run["model_calls"].mean() for run in own]
            axes.errorbar(calls, leads, errors, marker="o", capsize=3, color=METHOD_COLOURS[method], label=method)
        axes.set(title=MEASURES[measure], xlabel="model calls", xlim=(0, None))
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel(f"less {reference_name} calls")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--less", nargs=2, default=["lime", "1000"], metavar=("METHOD", "BUDGET"))
    parser.add_argument("--picture", type=Path)
    arguments = parser.parse_args()
    runs = read_runs(arguments.folders)
    reference = runs[arguments.less[0], int(arguments.less[1])]
    for (method, budget), run in runs.items():
        measures = (
            f"{name} {with_error(run[name])} ({with_error(run[name] - reference[name])})" for name in FIELDS[:2]
        )
        print(
            f"{method} at {budget}: {', '.join(measures)}, {run['model_calls'].mean():.0f} calls, "
            f"n = {len(run['irof'])}"
        )
    if arguments.picture:
        draw(runs, reference, " at ".join(arguments.less), arguments.picture)


if __name__ == "__main__":
    main()
