"""What each of the removal estimator's choices is worth: the same fits with one of them taken out.

python -m benchmarks.ablations DIR, where DIR is an evaluation of rle on texts
"""

import argparse
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

import rle_cli
from benchmarks.fidelity import on_fresh_deletions
from benchmarks.shapley import black_box, relative_error, tables
from rle_cli.results.archive import open_archive
from rle_cli.results.files import read_result

WITHOUT = {
    "nothing": ("removal.kernel._TILT_SPREAD", 0.5),
    "tilts": ("removal.kernel._TILT_SPREAD", 1e-6),
    "a reach for each part": ("removal.kernel._REACH_SPREAD", 0.03),
    "terms that stand out": ("kriging._PATIENCE", -1),
    "the logistic guess": ("removal.logistic._MOST_LEFT", 0),
    "the jackknife": ("kriging.Kriging.left_out", np.zeros(1)),
    "the errors' correlation": ("removal.proxy._SHARED_ERROR", 0),
}
TABLES = ("breast cancer, MLP", "breast cancer, boosted regression")
COLUMNS, REFERENCES, ROWS, BUDGET = 13, 20, 4, 4000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folders = [stored.folder for stored in open_archive(parser.parse_args().folder).results if stored.method == "rle"]
    warnings.simplefilter("ignore")
    cases = []
    for table, target, estimator in map(tables().get, TABLES):
        model = black_box(estimator.fit(table[:, :COLUMNS], target))
        rows = pd.DataFrame(np.random.default_rng(0).permutation(table[:, :COLUMNS]))
        cases += [(rows.iloc[[-1 - k]], model, rows[:REFERENCES]) for k in range(ROWS)]

    def explained(budget: int) -> list[rle_cli.Result]:
        return [rle_cli.explain(row, model, background=rows, permutations=budget) for row, model, rows in cases]

    exact = explained(REFERENCES * 2**COLUMNS)
    for name, (setting, value) in WITHOUT.items():
        with mock.patch(f"rle_cli.methods.{setting}", value):
            foretold = np.mean([on_fresh_deletions(read_result(folder), folder) for folder in folders])
            pairs = list(zip(explained(BUDGET), exact, strict=True))
        errors = [relative_error(np.array(one.attributions), np.array(true.attributions)) for one, true in pairs]
        misses = [np.abs(np.subtract(one.relations, true.relations)) for one, true in pairs]
        covered = np.mean(
            [miss <= 1.96 * np.array(one.relations_stderr) for miss, (one, _) in zip(misses, pairs, strict=True)]
        )
        by_table = np.reshape(errors, (len(TABLES), -1)).mean(axis=1).round(4)
        print(f"without {name}: R² {foretold:.3f}; errors {by_table}; pairs covered {covered:.0%}", flush=True)


if __name__ == "__main__":
    main()
