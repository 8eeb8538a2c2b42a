"""Real edits: the fewest parts found whose removal changes the answer, and the fewest that keep it alone."""

from collections.abc import Callable

import numpy as np

from rle_cli.core import Answer, Array, Check, Edit

Try = Callable[[Array], Answer]  # (n,) which are present -> the model's own answer


def find_checks(attempt: Try, foretell: Callable[[Array], Array], n: int, leads: bool, calls: int) -> list[Check]:
    """`foretell` scores (m, n) sets by a fit, and decides only what is tried. The last of the n parts is the
    rest of the input, which is never picked. `leads`: whether the target is the answer on the whole input."""
    picks = (np.arange(2 ** (n - 1))[:, None] >> np.arange(n) & 1).astype(bool)
    removals = picks[1:]
    toward = -1 if leads else 1
    removal, spent = _smallest("remove", removals, toward * foretell(~removals), attempt, not leads, calls // 2)
    return [removal, _smallest("keep", picks, foretell(picks), attempt, True, calls - spent)[0]]


def _smallest(edit: Edit, picks: Array, promise: Array, attempt: Try, wanted: bool, calls: int) -> tuple[Check, int]:
    """Tries the most promising set of each size from the smallest up, then others one smaller than the best so far.
    If none does it, the last one tried stands as the evidence."""
    sizes, order = picks.sum(axis=1), np.argsort(-promise, kind="stable")
    untried = {size: [k for k in order if sizes[k] == size] for size in np.unique(sizes)}
    rising, best, spent = list(untried), None, 0
    while spent < calls:
        if best and best.found:
            size = len(best.members) - 1
        else:  # the last call goes to the largest set, so that "none found" means something
            size = rising.pop(0 if spent < calls - 1 else -1) if rising else -1
        if not untried.get(size):
            break
        pick, spent = picks[untried[size].pop(0)], spent + 1
        answer = attempt(pick if edit == "keep" else ~pick)
        if answer.leads == wanted or not (best and best.found):
            best = Check(edit, np.flatnonzero(pick).tolist(), answer, answer.leads == wanted)
    assert best
    return best, spent
