"""Do two regions count more as they lie than apart?

They stand alone on a flat colour, and one of them, B, is moved to a random free place B'. A trial is

    [f(A, B) − f(B)] − [f(A, B') − f(B')]:  what A adds beside B, less what it adds with B elsewhere.

It is zero for a model that only needs both present, and whatever B gains or loses by moving cancels.
"""

import functools
from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.signal import fftconvolve

from rle_cli.core import Array, Canvas, Interactions, RegionEffects
from rle_cli.methods.rle.pictures.regions import touching

_CALLS_A_TRIAL = 4
_TRIALS_A_PAIR, _MOST_PAIRS = 10, 6
_CALLS_A_SCREENED_PAIR = 12
# As shares of the picture's side: the least gap between the two when apart, and the least move.
_GAP, _MOVE = 0.1, 0.2


class Mover:
    def __init__(self, canvas: Canvas, regions: Array) -> None:
        self._canvas, self._regions = canvas, regions
        self._moves = functools.cache(self._free_moves)

    def can_part(self, pair: Sequence[int]) -> bool:
        return any(len(self._moves(*order)) for order in (pair, pair[::-1]))

    def joint_effects(self, pairs: list[list[int]], colour: Array) -> Array:
        """(pairs, targets) f(A, B) − f(A) − f(B) + f(), on one colour."""

        def alone(*members: int) -> Array:
            shown = np.isin(self._regions, members)[..., None]
            return np.where(shown, self._canvas.picture, colour.astype(np.uint8))

        four_ways = np.array([[alone(a, b), alone(a), alone(b), alone()] for a, b in pairs])
        return contrasts(self._scores(four_ways).swapaxes(1, 2))

    def trials(self, pair: Sequence[int], colours: Array, rng: np.random.Generator) -> Array:
        """(trials, 4, targets) scores, one trial on each of the colours. The two take turns at moving."""
        orders = [order for order in (pair, pair[::-1]) if len(self._moves(*order))]
        picture, regions, trials = self._canvas.picture, self._regions, []
        for (still, moving), colour in zip(cycle(orders), colours):
            places = (0, 0), rng.choice(self._moves(still, moving))
            pictures = np.full((2, 2, *picture.shape), colour, dtype=np.uint8)
            for both_ways, (down, across) in zip(pictures, places, strict=True):
                rows, columns = np.nonzero(regions == moving)
                both_ways[:, rows + down, columns + across] = picture[rows, columns]
            pictures[:, 0, regions == still] = picture[regions == still]
            trials.append(pictures.reshape(_CALLS_A_TRIAL, *picture.shape))
        return self._scores(np.array(trials))

    def _scores(self, pictures: Array) -> Array:
        """(k, 4, H, W, 3) -> (k, 4, targets), in one request, which keeps every core or a card busy."""
        return self._canvas.score(pictures.reshape(-1, *pictures.shape[2:])).reshape(*pictures.shape[:2], -1)

    def _free_moves(self, still: int, moving: int) -> Array:
        """(k, 2) the shifts that keep `moving` inside the picture and clear of `still`."""
        side, pixels = max(self._regions.shape), np.argwhere(self._regions == moving)
        (top, left), (bottom, right) = pixels.min(axis=0), pixels.max(axis=0) + 1
        taken = distance_transform_edt(self._regions != still) < _GAP * side
        shape = (self._regions == moving)[top:bottom, left:right]
        shifts = np.argwhere(fftconvolve(1.0 * taken, 1.0 * shape[::-1, ::-1], "valid") < 0.5) - (top, left)
        return shifts[np.hypot(*shifts.T) >= _MOVE * side]


def contrasts(scores: Array) -> Array:
    """(…, 4) -> (…,)"""
    return scores @ [1, -1, -1, 1]


def sample(
    canvas: Canvas,
    fits: Sequence[tuple[RegionEffects, Interactions]],
    colours: Array,
    calls: int,
    rng: np.random.Generator,
) -> dict[str, Array]:
    """Screens pairs by their joint effect, then gives fresh trials to the strongest. `fits` has one entry a target."""
    regions = fits[0][0].slots
    mover = Mover(canvas, regions)
    pairs = _candidates(mover, regions, [family for _, family in fits], calls // _CALLS_A_SCREENED_PAIR)
    if not pairs:
        return {}
    largest = np.array([np.abs(own.effects).max() or 1 for own, _ in fits])
    joint = mover.joint_effects(pairs, colours.mean(axis=0).round()) / largest
    # A negative joint effect is most often saturation, which does not depend on place.
    strength = np.maximum(joint, -joint / 2).max(axis=1)
    trials = (calls - len(pairs) - len(np.unique(pairs)) - 1) // _CALLS_A_TRIAL
    chosen = np.argsort(-strength, kind="stable")[: np.clip(trials // _TRIALS_A_PAIR, 1, _MOST_PAIRS)]
    # Halfway from the picture's colours to any shade of grey, so that the errors cover what depends on the ground.
    shape = len(chosen), trials // len(chosen)
    grounds = (rng.choice(colours, shape) + rng.integers(256, size=(*shape, 1))) // 2
    scores = [mover.trials(pairs[k], own, rng) for k, own in zip(chosen, grounds, strict=True)]
    return {"moved": np.array(pairs)[chosen], "moved_scores": np.array(scores)}


def _candidates(mover: Mover, regions: Array, together: Sequence[Interactions], count: int) -> list[list[int]]:
    """Of the pairs that there is room to part: neighbours, and those that count most together."""
    members = together[0].members
    promise = np.max([family.values / (np.abs(family.values).max() or 1) for family in together], axis=0)
    ranked = members[np.argsort(-promise - touching(regions)[tuple(members.T)], kind="stable")].tolist()
    return list(islice((pair for pair in ranked if regions.max() not in pair and mover.can_part(pair)), count))


def fit(pairs: Array, scores: Array, smallest: float | Array) -> Interactions:
    """From (pairs, trials, 4) scores: each pair's mean trial and its standard error."""
    trials = contrasts(scores)
    count = trials.shape[1]
    stderr = trials.std(axis=1, ddof=1) / np.sqrt(count)
    return Interactions(
        "adjacent", pairs, trials.mean(axis=1), stderr, of="regions", smallest=smallest, freedom=count - 1
    )
