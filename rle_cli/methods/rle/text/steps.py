"""The steps in their order: deletions among all the words, direct edits of the leading ones, shuffles, checks."""

from dataclasses import replace

import numpy as np

from rle_cli.core import LAYOUT_TYPE, Array, Estimate, Geometry, Question, untouched_layout
from rle_cli.methods.checks import check_calls, checks_of_parts
from rle_cli.methods.one_thread import one_thread
from rle_cli.methods.removal.proxy import SAMPLES_IN_A_FIT, Enumerated, Proxy, fit_proxy
from rle_cli.methods.rle import shuffled
from rle_cli.methods.rle.agreement import agreement
from rle_cli.methods.rle.text import deletions, order
from rle_cli.methods.sequential import sample_until

Samples = dict[str, Array]

_EDIT_SHARE, _MOST_EDITS = 0.05, 100
# Past so many words a text needs its calls for the words themselves, and the shuffles' share falls.
_SHUFFLE_SHARE, _LEAST_SHUFFLE_SHARE, _SHORT = 0.25, 0.1, 40
_FIRST_ROUND, _FIRST_FOR_A_PROMPT = 100, 32
# A prompt's result has settled when every error is within this share of the largest attribution, or this many nats.
_SETTLED_SHARE, _SETTLED_NATS = 0.1, 0.1
_FEWEST_SHUFFLES = 18  # after stopping early: enough to cut three gaps


def explain(question: Question) -> list[Estimate]:
    n, is_random, checks = question.n, question.noise is not None, check_calls(question)
    calls = question.budget - checks - 2 * is_random  # a random model is asked about the text itself twice more
    edit_calls = min(int(_EDIT_SHARE * calls), _MOST_EDITS)
    share = np.clip(_SHUFFLE_SHARE * _SHORT / n, _LEAST_SHUFFLE_SHARE, _SHUFFLE_SHARE)
    share = _LEAST_SHUFFLE_SHARE if question.is_prompt else share
    most = calls - edit_calls - min(int(share * calls), SAMPLES_IN_A_FIT)
    sets = deletions.draw(n, most, is_random, question.is_prompt, np.random.default_rng([question.seed, 0]))

    rounds: list[Array] = []  # kept, as a random model would be paid again for a set that it has scored

    def scored(present: Array) -> Array:
        if len(new := present[sum(map(len, rounds)) :]):
            rounds.append(question.ask(_layouts(new)))
        return np.vstack(rounds)

    def first_look(count: int) -> list[Estimate]:
        return [_first_look(sets[:count], column, is_random) for column in scored(sets[:count]).T]

    first = (max(_FIRST_FOR_A_PROMPT, n // 2) if question.is_prompt else _FIRST_ROUND) * question.runs
    looks = sample_until(first_look, first, len(sets), question.tolerance or (_settled if question.is_prompt else None))
    present = sets[: sum(map(len, rounds))]
    least_shuffles = 0
    if len(present) < len(sets):  # the tolerance was met, so the other steps keep their proportion
        spare, calls = calls - len(present), calls * len(present) // most
        least_shuffles = min(_FEWEST_SHUFFLES, spare - edit_calls)
    for look in looks:
        edits = deletions.direct_edits(list(look.interactions), present, edit_calls // len(looks))
        present = np.vstack([present, edits])
    importance = sum(np.abs(look.attributions) for look in looks)
    shuffles = min(calls - len(present) + 1, int(2 * share * calls), SAMPLES_IN_A_FIT)
    shuffles = min(shuffles, max(len(present), _FIRST_FOR_A_PROMPT)) if question.is_prompt else shuffles
    orders = order.draw(
        np.asarray(importance),
        question.geometry,
        max(shuffles, least_shuffles),
        is_random,
        np.random.default_rng([question.seed, 1]),
    )
    shared = {"layouts": _layouts(present), "orders": orders}
    shared |= {"run_count": np.array(question.runs), "is_random": np.array(is_random)}
    noise = np.zeros(len(looks)) if question.noise is None else question.noise
    by_target = zip(scored(present).T, question.ask(orders).T, noise, strict=True)
    fits = [
        _fit(shared | {"scores": a, "order_scores": b, "noise": np.array(c)}, question.geometry)
        for a, b, c in by_target
    ]
    return checks_of_parts(question, [estimate for estimate, _ in fits], [proxy for _, proxy in fits], checks)


def refit(samples: Samples, geometry: Geometry, picture: None) -> Estimate:
    if "orders" not in samples:  # the method's first revision only shuffled, as it still does a picture's grid
        return shuffled.fit(samples, geometry)
    return _fit(samples, geometry)[0]


def _settled(estimate: Estimate) -> float:
    return max(_SETTLED_SHARE * np.abs(estimate.attributions).max(), _SETTLED_NATS)


def _layouts(present: Array) -> Array:
    return np.where(present, untouched_layout(present.shape[1]), -1).astype(LAYOUT_TYPE)


@one_thread()
def _first_look(present: Array, scores: Array, is_random: bool) -> Estimate:
    proxy = fit_proxy(present, scores, is_random)
    effects, stderr = deletions.attributions(proxy)
    return Estimate(effects, stderr, tuple(deletions.together(proxy, effects)))


@one_thread()
def _fit(samples: Samples, geometry: Geometry) -> tuple[Estimate, Proxy]:
    """One fit to all the samples. They are also dealt into runs, each fitted alone, for their agreement."""
    runs = int(samples["run_count"])
    estimate, proxy = _fit_rows(samples, geometry, slice(None))
    alone = [_fit_rows(samples, geometry, slice(run, None, runs))[0] for run in range(runs * (runs > 1))]
    return replace(estimate, agreement=agreement(alone), samples=samples), proxy


def _fit_rows(samples: Samples, geometry: Geometry, rows: slice) -> tuple[Estimate, Proxy]:
    present, scores, noise = samples["layouts"][rows] >= 0, samples["scores"][rows], float(samples["noise"])
    proxy = fit_proxy(present, scores, bool(samples["is_random"]))
    effects, stderr = deletions.attributions(proxy)
    smallest = deletions.smallest_shown(effects)
    together = [
        replace(
            family, smallest=np.where(deletions.holds_on_the_text(family, present, scores, noise), smallest, np.inf)
        )
        for family in deletions.together(proxy, effects)
    ]
    adjacent, directed, turned = order.fit(
        samples["orders"][rows], samples["order_scores"][rows], geometry, effects, smallest
    )
    families = (adjacent.with_own_effects(effects, stderr), directed, *together, turned)
    fidelity = float(1 - np.mean(proxy.left_out**2) / scores.var()) if np.ptp(scores) else None
    algorithm = "enumeration" if isinstance(proxy, Enumerated) else "proxy"
    order_range = float(np.ptp(shuffled_scores)) if len(shuffled_scores := samples["order_scores"][rows]) > 1 else None
    return Estimate(effects, stderr, families, fidelity=fidelity, algorithm=algorithm, order_range=order_range), proxy
