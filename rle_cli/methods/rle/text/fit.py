"""From one target's samples to its estimate. No model is called here, so a refit gives the same numbers.

The samples are those of samples.npz:

- `layouts`, (m, n), and `scores`, (m,): the deletions, of which there are `drawn_count`, and then the direct edits.
- `orders`, (k, n), and `order_scores`, (k,): the shuffles.
- `run_count`, `is_random` and `noise`: single values from the game.
"""

from dataclasses import replace

import numpy as np

from rle_cli.core import Array, Estimate, Geometry
from rle_cli.estimators.enumeration import Enumeration
from rle_cli.estimators.one_thread import one_thread
from rle_cli.estimators.proxy.cross_fitting import cross_fit_proxy
from rle_cli.estimators.proxy.fit import Proxy
from rle_cli.methods.rle.agreement import agreement
from rle_cli.methods.rle.text import deletions, order
from rle_cli.methods.rle.text.tuning import TUNING
from rle_cli.notices import Notice

Samples = dict[str, Array]


@one_thread()
def fit_samples(samples: Samples, geometry: Geometry) -> tuple[Estimate, Proxy]:
    """One fit to all the samples. They are also dealt into runs, each fitted alone, for their agreement."""
    estimate, proxy = _fit_rows(samples, geometry, slice(None))
    n_runs = min(int(samples["run_count"]), int(samples["drawn_count"]) // 4)
    alone = []
    if n_runs > 1:
        alone = [_fit_rows(samples, geometry, slice(run, None, n_runs))[0] for run in range(n_runs)]
    return replace(estimate, agreement=agreement(alone), samples=samples), proxy


def _fit_rows(samples: Samples, geometry: Geometry, rows: slice) -> tuple[Estimate, Proxy]:
    coalitions = samples["layouts"][rows] >= 0
    scores = samples["scores"][rows]
    n_drawn = len(range(int(samples["drawn_count"]))[rows])
    proxy, fidelity = cross_fit_proxy(coalitions, scores, bool(samples["is_random"]), n_drawn)
    attributions, stderr = deletions.attributions(proxy, geometry.n)
    smallest = deletions.smallest_shown(attributions)

    together = []
    for family in deletions.together(proxy, attributions):
        holds = deletions.holds_on_the_text(family, coalitions, scores, float(samples["noise"]))
        together.append(replace(family, smallest=np.where(holds, smallest, np.inf)))

    order_rows = rows if len(samples["orders"][rows]) else slice(1)  # a small budget has only the text's own order
    order_scores = samples["order_scores"][order_rows]
    by_order = order.fit(samples["orders"][order_rows], order_scores, geometry, attributions, smallest)
    adjacent = by_order.adjacent.with_own_effects(attributions, stderr)

    estimate = Estimate(
        attributions,
        stderr,
        interactions=(adjacent, by_order.directed, *together, by_order.reversed),
        fidelity=fidelity,
        algorithm="enumeration" if isinstance(proxy, Enumeration) else "proxy",
        order_range=float(np.ptp(order_scores)) if len(order_scores) > 1 else None,
        notices=_small_budget_notices(len(scores), geometry.n),
    )
    return estimate, proxy


def _small_budget_notices(n_samples: int, n_parts: int) -> tuple[Notice, ...]:
    """With no more samples than unknowns, even a model that only adds its words up cannot be solved."""
    if n_samples > min(n_parts + 1, 2**n_parts - 1):
        return ()
    message = (
        f"{n_samples} deletions cannot tell {n_parts} parts apart, so only the strongest effects can stand out from "
        f"their errors. Give --permutations {TUNING.advised_calls_per_word * n_parts} or more, or a larger --unit."
    )
    return (Notice("small-budget", message),)
