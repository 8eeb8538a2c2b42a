"""Finding the smallest proposed edit that works, in few model calls."""

from collections.abc import Callable

import numpy as np

from rle_cli.core import Array, Check, Edit, Prediction

PredictEdit = Callable[[Array], Prediction]  # an (n,) coalition -> the model's own prediction
Surrogate = Callable[[Array], Array]  # (m, n) coalitions -> their (m,) scores by a fit, up to a constant

FEWEST_CALLS = 2  # one for each of the two checks


def find_checks(
    predict_edit: PredictEdit,
    surrogate: Surrogate,
    to_remove: Array,
    to_keep: Array,
    leads: bool,
    calls: int,
) -> tuple[Check, Check]:
    """The best removal among (k, n) sets `to_remove`, and the best set among (k, n) `to_keep`.

    `leads` says whether the target is the model's answer on the whole input. A removal works if it reverses that. A
    kept set works if the target is the answer on it alone.
    """
    scores_without = surrogate(~to_remove)
    promise = -scores_without if leads else scores_without
    removing = _Search("remove", to_remove, promise, predict_edit, should_lead=not leads)
    removal = removing.run(calls // 2)
    keeping = _Search("keep", to_keep, surrogate(to_keep), predict_edit, should_lead=True)
    return removal, keeping.run(calls - removing.spent)


class _Search:
    """Tries the proposed sets of each size in the order of their promise."""

    def __init__(self, edit: Edit, sets: Array, promise: Array, predict_edit: PredictEdit, should_lead: bool) -> None:
        self._edit = edit
        self._predict_edit = predict_edit
        self._should_lead = should_lead
        ranked = sets[np.argsort(-promise, kind="stable")]
        sizes = ranked.sum(axis=1)
        self._untried = {size: list(ranked[sizes == size]) for size in np.unique(sizes).tolist()}
        self._failed_size = -1  # of the last set that did not work
        self.spent = 0

    def run(self, calls: int) -> Check:
        """The smallest set found that works. If none does, the last one tried stands as the evidence."""
        check = self._grow(calls)
        if check.found:
            return self._shrink(check, calls)
        return check

    def _grow(self, calls: int) -> Check:
        """Try one set of each of some rising sizes, until one works."""
        sizes = self._rising_sizes(calls)
        if len(sizes) > calls:  # the last call goes to the largest set, so that "none found" means something
            sizes = [*sizes[: calls - 1], sizes[-1]]
        for size in sizes:
            check = self._try(size)
            if check.found:
                break
        return check

    def _shrink(self, best: Check, calls: int) -> Check:
        """Halve the gap to the last size that failed. Once it is closed, try other sets that are one smaller."""
        while self.spent < calls:
            halfway = (self._failed_size + len(best.members) + 1) // 2
            size = min(halfway, len(best.members) - 1)
            if not self._untried.get(size):
                break
            check = self._try(size)
            if check.found:
                best = check
        return best

    def _rising_sizes(self, calls: int) -> list[int]:
        """Every size if the calls allow it. Otherwise a geometric series, which leaves a third for shrinking."""
        sizes = list(self._untried)
        if len(sizes) <= calls:
            return sizes
        series = np.geomspace(1, sizes[-1], max(2 * calls // 3, 2)).round().astype(int)
        return np.union1d(sizes[:1], series).tolist()

    def _try(self, size: int) -> Check:
        members = self._untried[size].pop(0)
        coalition = members if self._edit == "keep" else ~members
        prediction = self._predict_edit(coalition)
        self.spent += 1
        works = prediction.leads == self._should_lead
        if not works:
            self._failed_size = size
        return Check(self._edit, np.flatnonzero(members).tolist(), prediction, works)
