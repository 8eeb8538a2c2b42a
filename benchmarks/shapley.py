"""IME against exact values on scikit-learn's tables, beside shap and shapiq at equal model rows."""

import argparse
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import shap
import shapiq
from sklearn import datasets
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import rle_cli
from benchmarks.reporting import with_error
from rle_cli.core import Array
from rle_cli.stats import upper_triangle

BACKGROUND_ROWS = 20
SHAPIQ = {
    "SVARM-IQ": partial(shapiq.SVARMIQ, max_order=2, index="STII"),
    "SHAP-IQ": partial(shapiq.SHAPIQ, max_order=2, index="STII"),
}


def tables() -> dict[str, tuple[Any, Any, Any]]:
    diabetes, wine, cancer = (
        load(as_frame=True) for load in (datasets.load_diabetes, datasets.load_wine, datasets.load_breast_cancer)
    )
    linear = make_pipeline(StandardScaler(), LogisticRegression())
    network = make_pipeline(StandardScaler(), MLPClassifier(max_iter=500, random_state=0))
    return {
        "diabetes, gradient boosting": (diabetes.data, diabetes.target, GradientBoostingRegressor(random_state=0)),
        "wine, random forest": (wine.data, wine.target, RandomForestClassifier(50, random_state=0)),
        "breast cancer (12 columns), logistic regression": (cancer.data.iloc[:, :12], cancer.target, linear),
        "breast cancer (12 columns), MLP": (cancer.data.iloc[:, :12], cancer.target, network),
    }


class Counted:
    def __init__(self, model: Any) -> None:
        self._model, self.rows = model, 0

    def __call__(self, batch: Any) -> Array:
        self.rows += len(batch)
        model, batch = self._model, np.asarray(batch)
        return model.predict_proba(batch)[:, 1] if hasattr(model, "predict_proba") else model.predict(batch)


def peers(model: Counted, row: Array, background: Array, budget: int, seed: int) -> dict[str, Callable[[], Array]]:
    """Each peer's parameter is the smallest that gives it at least `budget` rows to spend.
    SamplingExplainer spends two rows on a sample."""
    np.random.seed(seed)
    coalitions, walk = -(-budget // len(background)), 2 * len(row) + 1
    return {
        "SamplingExplainer": lambda: shap.SamplingExplainer(model, background).shap_values(
            row, nsamples=budget // 2, silent=True
        ),
        "KernelExplainer": lambda: shap.KernelExplainer(model, background).shap_values(
            row, nsamples=coalitions, l1_reg=0, silent=True
        ),
        "PermutationExplainer": lambda: shap.PermutationExplainer(model, background, seed=seed)(
            row[None], max_evals=-(-coalitions // walk) * walk, silent=True
        ).values[0],
    }


def shapiq_pairs(approximator: Any, model: Counted, row: Array, background: Array, budget: int, seed: int) -> Array:
    def worth(coalitions: Array) -> Array:
        mixed = np.where(np.atleast_2d(coalitions)[:, None], row, background)
        return model(mixed.reshape(-1, len(row))).reshape(-1, len(background)).mean(axis=1)

    found = approximator(len(row), random_state=seed).approximate(budget // len(background), worth)
    return upper_triangle(found.get_n_order_values(2)) / 2


def relative_error(estimate: Array, exact: Array) -> float:
    return float(np.linalg.norm(estimate - exact) / np.linalg.norm(exact))


def measure(table: Any, model: Counted, rows: int, budget: int, seed: int) -> None:
    shuffled = table.sample(frac=1, random_state=seed)
    background = shuffled[:BACKGROUND_ROWS]
    found: dict[str, list[tuple[float, int, float]]] = defaultdict(list)
    covered, pairs_covered = [], []

    def timed(name: str, run: Callable[[], Any], error: Callable[[Any], float]) -> Any:
        before, started = model.rows, time.perf_counter()
        answer = run()
        found[name].append((error(answer), model.rows - before, time.perf_counter() - started))
        return answer

    def one_row(position: int) -> None:
        row = shuffled.iloc[[BACKGROUND_ROWS + position]]
        exact = rle_cli.explain(row, model, background=background, permutations=BACKGROUND_ROWS * 2 ** table.shape[1])
        values, pairs = np.array(exact.attributions), upper_triangle(np.array(exact.relations))
        ours = timed(
            "rle ime",
            lambda: rle_cli.explain(row, model, background=background, permutations=budget, seed=position),
            lambda record: relative_error(np.array(record.attributions), values),
        )
        our_pairs = upper_triangle(np.array(ours.relations))
        found["pairs: rle ime"].append((relative_error(our_pairs, pairs), *found["rle ime"][-1][1:]))
        covered.extend(np.abs(ours.attributions - values) <= 1.96 * np.array(ours.stderr) + 1e-12)
        pairs_covered.extend(
            np.abs(our_pairs - pairs) <= 1.96 * upper_triangle(np.array(ours.relations_stderr)) + 1e-12
        )
        arguments = model, row.to_numpy()[0], background.to_numpy(), budget, position
        for name, run in peers(*arguments).items():
            timed(name, run, lambda estimate: relative_error(estimate, values))
        for name, approximator in SHAPIQ.items():
            timed(
                f"pairs: shapiq {name}",
                partial(shapiq_pairs, approximator, *arguments),
                lambda estimate: relative_error(estimate, pairs),
            )

    for position in range(rows):
        one_row(position)
    for name, results in found.items():
        errors, spent, seconds = np.array(results).T
        ours = np.array(found["pairs: rle ime" if name.startswith("pairs") else "rle ime"])[:, 0]
        print(
            f"  {name:<28} error {with_error(errors)}  ours less this {with_error(ours - errors)}  ratio "
            f"{ours.mean() / errors.mean():.2f}"
            f"  rows {spent.mean():.0f}  median {1000 * np.median(seconds):.0f} ms"
        )
    print(
        f"  95% intervals cover {np.mean(covered):.1%} of {len(covered)} values, {np.mean(pairs_covered):.1%} of the "
        "pairs",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=30)
    parser.add_argument("--budget", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1, help="picks the rows; 0 was used for tuning")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for name, (table, target, model) in tables().items():
        print(name)
        measure(table, Counted(model.fit(table.to_numpy(), target)), arguments.rows, arguments.budget, arguments.seed)


if __name__ == "__main__":
    main()
