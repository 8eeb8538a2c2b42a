"""The steps in their order: deletions among all the words, direct edits of the leading ones, shuffles, checks."""

from dataclasses import replace

import numpy as np

from rle_cli.core import Array, Estimate, Game, Geometry, layouts_of
from rle_cli.methods.checks import checks_of_parts
from rle_cli.methods.one_thread import one_thread
from rle_cli.methods.removal.proxy import Enumerated, Proxy, fit_proxy
from rle_cli.methods.rle import shuffled
from rle_cli.methods.rle.agreement import agreement
from rle_cli.methods.rle.text import deletions, order
from rle_cli.methods.rle.text.budget import Budget
from rle_cli.methods.sequential import sample_until

Samples = dict[str, Array]


def explain(question: Game) -> list[Estimate]:
    budget, is_random = Budget(question), question.noise is not None
    deleting, shuffling = (np.random.default_rng([question.seed, step]) for step in (0, 1))
    sets = deletions.draw(question.n, budget.deletions, is_random, question.is_prompt, deleting)
    rounds: list[Array] = []  # kept, as a random model would be paid again for a set that it has scored

    def scored(present: Array) -> Array:
        if len(new := present[sum(map(len, rounds)) :]):
            rounds.append(question.ask(layouts_of(new)))
        return np.vstack(rounds)

    def first_look(count: int) -> list[Estimate]:
        return [_first_look(sets[:count], column, is_random) for column in scored(sets[:count]).T]

    looks = sample_until(first_look, budget.first_deletions, len(sets), budget.deletions_rule)
    present = sets[: (drawn := sum(map(len, rounds)))]
    for look in looks:
        edits = deletions.direct_edits(list(look.interactions), present, budget.edits // len(looks))
        present = np.vstack([present, edits])
    importance = np.sum([np.abs(look.attributions) for look in looks], axis=0)
    shuffles = budget.shuffles(drawn, len(present) - drawn, stopped_early=drawn < len(sets))
    orders = order.draw(importance, question.geometry, shuffles, is_random, shuffling)
    if budget.shuffles_rule and len(orders) > budget.first_shuffles:
        orders = _until_settled(question, orders, looks, budget)
    shared = {"layouts": layouts_of(present), "orders": orders}
    shared |= {"run_count": np.array(question.runs), "is_random": np.array(is_random)}
    noise = np.zeros(len(looks)) if question.noise is None else question.noise
    by_target = zip(scored(present).T, question.ask(orders).T, noise, strict=True)
    fits = [
        _fit(shared | {"scores": a, "order_scores": b, "noise": np.array(c)}, question.geometry)
        for a, b, c in by_target
    ]
    return checks_of_parts(question, [estimate for estimate, _ in fits], [proxy for _, proxy in fits], budget.checks)


def _until_settled(question: Game, orders: Array, looks: list[Estimate], budget: Budget) -> Array:
    """The first of the orders, as many as are worth asking."""
    counts: list[int] = []

    def look(count: int) -> list[Estimate]:
        counts.append(count)
        if count == len(orders):  # nothing is left to decide
            return looks
        scores = question.ask(orders[:count]).T
        return [_order_look(orders[:count], *own, question.geometry) for own in zip(scores, looks, strict=True)]

    sample_until(look, budget.first_shuffles, len(orders), budget.shuffles_rule)
    return orders[: counts[-1]]


def refit(samples: Samples, geometry: Geometry, picture: None) -> Estimate:
    if "orders" not in samples:  # the method's first revision only shuffled, as it still does a picture's grid
        return shuffled.fit(samples, geometry)
    return _fit(samples, geometry)[0]


@one_thread()
def _first_look(present: Array, scores: Array, is_random: bool) -> Estimate:
    proxy = fit_proxy(present, scores, is_random)
    effects, stderr = deletions.attributions(proxy)
    return Estimate(effects, stderr, tuple(deletions.together(proxy, effects)))


@one_thread()
def _order_look(orders: Array, scores: Array, words: Estimate, geometry: Geometry) -> Estimate:
    effects = words.attributions
    adjacent = order.fit(orders, scores, geometry, effects, deletions.smallest_shown(effects))[0]
    return Estimate(effects, interactions=(adjacent,), order_range=order.moved_by(scores))


@one_thread()
def _fit(samples: Samples, geometry: Geometry) -> tuple[Estimate, Proxy]:
    """One fit to all the samples. They are also dealt into runs, each fitted alone, for their agreement."""
    runs = min(int(samples["run_count"]), len(samples["scores"]) // 2, len(samples["orders"]))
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
