"""From one target's samples to its estimate. No model is called here, so a refit gives the same numbers.

The samples are those of samples.npz:

- `layouts`, (m, n), and `scores`, (m,): the deletions and the direct edits.
- `orders`, (k, n), and `order_scores`, (k,): the shuffles.
- `run_count`, `is_random` and `noise`: single values from the game.
"""

from dataclasses import replace

import numpy as np

from rle_cli.core import Array, Estimate, Geometry
from rle_cli.estimators.enumeration import Enumeration
from rle_cli.estimators.one_thread import one_thread
from rle_cli.estimators.proxy.fit import Proxy, fit_proxy
from rle_cli.methods.rle.agreement import agreement
from rle_cli.methods.rle.text import deletions, order

Samples = dict[str, Array]


@one_thread()
def fit_samples(samples: Samples, geometry: Geometry) -> tuple[Estimate, Proxy]:
    """One fit to all the samples. They are also dealt into runs, each fitted alone, for their agreement."""
    estimate, proxy = _fit_rows(samples, geometry, slice(None))
    n_runs = min(int(samples["run_count"]), len(samples["scores"]) // 2, len(samples["orders"]))
    alone = []
    if n_runs > 1:
        alone = [_fit_rows(samples, geometry, slice(run, None, n_runs))[0] for run in range(n_runs)]
    return replace(estimate, agreement=agreement(alone), samples=samples), proxy


def _fit_rows(samples: Samples, geometry: Geometry, rows: slice) -> tuple[Estimate, Proxy]:
    coalitions = samples["layouts"][rows] >= 0
    scores = samples["scores"][rows]
    proxy = fit_proxy(coalitions, scores, bool(samples["is_random"]))
    attributions, stderr = deletions.attributions(proxy, geometry.n)
    smallest = deletions.smallest_shown(attributions)

    together = []
    for family in deletions.together(proxy, attributions):
        holds = deletions.holds_on_the_text(family, coalitions, scores, float(samples["noise"]))
        together.append(replace(family, smallest=np.where(holds, smallest, np.inf)))

    order_scores = samples["order_scores"][rows]
    by_order = order.fit(samples["orders"][rows], order_scores, geometry, attributions, smallest)
    adjacent = by_order.adjacent.with_own_effects(attributions, stderr)

    estimate = Estimate(
        attributions,
        stderr,
        interactions=(adjacent, by_order.directed, *together, by_order.reversed),
        fidelity=_fidelity(proxy, scores),
        algorithm="enumeration" if isinstance(proxy, Enumeration) else "proxy",
        order_range=float(np.ptp(order_scores)) if len(order_scores) > 1 else None,
    )
    return estimate, proxy


def _fidelity(proxy: Proxy, scores: Array) -> float | None:
    """The R² of the proxy's left-out predictions."""
    if np.ptp(scores) == 0:
        return None
    return float(1 - np.mean(proxy.left_out_residuals**2) / scores.var())
