"""Held-out R² of stored results: each method's, paired by input, and rle's at smaller budgets.

python -m benchmarks.fidelity DIR [--budgets 250 500]
For texts, DIR is an evaluation's, and rle's proxy is also scored on the deletions that LDS took.
"""

import argparse
import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.reporting import with_error
from rle_cli.estimators.proxy.cross_fitting import cross_fit_proxy
from rle_cli.evaluation.lds import fresh_coalitions
from rle_cli.results.archive import open_archive
from rle_cli.results.files import read_result
from rle_cli.results.result import Result
from rle_cli.runtime.refitting import refit


def on_fresh_deletions(result: Result, folder: Path) -> float:
    scores = np.array(json.loads((folder / "evaluation.json").read_text())["fresh_scores"])
    samples = result.samples
    proxy, _ = cross_fit_proxy(samples["layouts"] >= 0, samples["scores"], False, int(samples["drawn_count"]))
    predictions = proxy.predict(fresh_coalitions(len(result.explanation.parts), result.explanation.provenance.seed))
    return 1 - np.mean((predictions - scores) ** 2) / scores.var()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--budgets", type=int, nargs="*", default=[], help="refit rle on its first shuffles")
    arguments = parser.parse_args()
    fidelities: dict[str, dict[str, float]] = defaultdict(dict)
    pairs, predicted = [], []
    for stored in open_archive(arguments.folder).results:
        result = read_result(stored.folder)
        if stored.current and result.explanation.quality.fidelity is not None:
            fidelities[stored.method][stored.input] = result.explanation.quality.fidelity
            if stored.method == "rle":
                pairs.append(len(result.explanation.pairs.cells()))
                if "orders" in result.samples:
                    predicted.append(on_fresh_deletions(result, stored.folder))
                    continue
                for budget in arguments.budgets:
                    first = {
                        name: result.samples[name][: budget - 1] for name in ("layouts", "rates", "runs", "scores")
                    }
                    fewer = replace(result, samples=result.samples | first)
                    fidelities[f"rle on {budget} shuffles"][stored.input] = refit(fewer).explanation.quality.fidelity
    for name, by_input in fidelities.items():
        shared = by_input.keys() & fidelities["rle"].keys()
        lead = [fidelities["rle"][key] - by_input[key] for key in shared]
        print(f"{name}: {with_error(list(by_input.values()))}, n = {len(by_input)}; rle less this: {with_error(lead)}")
    if predicted:
        print(
            f"rle's R² on an evaluation's fresh deletions: {with_error(predicted)}, median {np.median(predicted):.3f}"
        )
    print(f"rle shows pairs of parts for {sum(map(bool, pairs))} of {len(pairs)} inputs")


if __name__ == "__main__":
    main()
