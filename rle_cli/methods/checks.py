"""Real edits: the fewest parts found whose removal changes the answer, and the fewest that keep it alone."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from rle_cli.core import Array, Check, Edit, Estimate, Game, Prediction
from rle_cli.methods.one_thread import one_thread

Try = Callable[[Array], Prediction]  # (n,) which are present -> the model's own answer
Foretell = Callable[[Array], Array]  # (m, n) sets -> their scores by a fit, which decide only what is tried

_SHARE, _MOST_CALLS, _MOST_FOR_A_PROMPT = 0.05, 40, 12
_BEAM, _SEARCHED = 6, 48  # sets kept of each size, and how many of the most promising parts they are made of


def check_calls(question: Game) -> int:
    """What to set aside for the checks of parts."""
    has_classes = question.attempt and question.attempt(None)
    return (
        min(int(_SHARE * question.budget), _MOST_FOR_A_PROMPT if question.is_prompt else _MOST_CALLS)
        if has_classes
        else 0
    )


def checks_of_parts(
    question: Game, estimates: list[Estimate], foretellers: Sequence[Foretell], calls: int
) -> list[Estimate]:
    """The estimates with their checks. The targets share the calls."""
    attempt, calls = question.attempt, calls // len(estimates)
    if attempt is None or calls < 2:
        return estimates

    def checks(target: int) -> tuple[Check, ...]:
        effects, foretell, leads = estimates[target].attributions, foretellers[target], attempt(None)[target].leads
        toward = 1 if leads else -1
        with one_thread():
            removals = _promising_sets(toward * effects, lambda picks: -toward * foretell(~picks))
            kept = _promising_sets(effects, foretell)
        if question.is_prompt:  # an answer may need none of its context
            kept = np.vstack([np.zeros_like(kept[:1]), kept])
        return find_checks(lambda present: attempt(present)[target], foretell, removals, kept, leads, calls)

    return [replace(estimate, checks=checks(target)) for target, estimate in enumerate(estimates)]


def find_checks(
    attempt: Try, foretell: Foretell, removals: Array, kept: Array, leads: bool, calls: int
) -> tuple[Check, Check]:
    """Among these (m, n) sets to remove and to keep. `leads`: whether the target is the answer on the whole input."""
    toward = -1 if leads else 1
    removal, spent = _smallest("remove", removals, toward * foretell(~removals), attempt, not leads, calls // 2)
    return removal, _smallest("keep", kept, foretell(kept), attempt, True, calls - spent)[0]


def _promising_sets(effects: Array, promise: Foretell) -> Array:
    """A beam search among the parts of the largest effects. Larger sets take further parts in order."""
    ranked = np.eye(len(effects), dtype=bool)[np.argsort(-effects, kind="stable")]
    beam, found = np.zeros_like(ranked[:1]), []
    for size in range(1, min(len(effects), _SEARCHED // 2) + 1):
        grown = (beam[:, None] | ranked[:_SEARCHED]).reshape(-1, len(effects))
        grown = grown[np.unique(np.packbits(grown, axis=1), axis=0, return_index=True)[1]]  # packed rows sort faster
        grown = grown[grown.sum(axis=1) == size]
        beam = grown[np.argsort(-promise(grown), kind="stable")[:_BEAM]]
        found.append(beam)
    return np.vstack([*found, np.logical_or.accumulate(ranked)[len(found) :]])


def _smallest(edit: Edit, picks: Array, promise: Array, attempt: Try, wanted: bool, calls: int) -> tuple[Check, int]:
    """Tries the most promising set of rising sizes, halves the gap to the last that failed, and then tries others
    one smaller than the best so far. If none does it, the last one tried stands as the evidence."""
    sizes, order = picks.sum(axis=1), np.argsort(-promise, kind="stable")
    untried = {size: order[sizes[order] == size].tolist() for size in np.unique(sizes).tolist()}
    rising = list(untried)
    if len(rising) > calls:
        spaced = np.geomspace(1, rising[-1], max(2 * calls // 3, 2)).round().astype(int)
        rising = np.union1d(rising[:1], spaced).tolist()
    best, failed, spent = None, -1, 0
    while spent < calls:
        if best and best.found:
            size = min((failed + len(best.members) + 1) // 2, len(best.members) - 1)
        else:  # the last call goes to the largest set, so that "none found" means something
            size = rising.pop(0 if spent < calls - 1 else -1) if rising else -1
        if not untried.get(size):
            break
        pick, spent = picks[untried[size].pop(0)], spent + 1
        answer = attempt(pick if edit == "keep" else ~pick)
        failed = failed if answer.leads == wanted else size
        if answer.leads == wanted or not (best and best.found):
            best = Check(edit, np.flatnonzero(pick).tolist(), answer, answer.leads == wanted)
    assert best
    return best, spent
