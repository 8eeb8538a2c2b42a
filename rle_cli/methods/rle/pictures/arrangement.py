"""Do two regions count more as they lie than apart?

They stand alone on a flat background, and one of them, B, is moved to a random free place B′. A trial is

    [f(A, B) − f(B)] − [f(A, B′) − f(B′)]:  what A adds beside B, less what it adds with B elsewhere.

It is zero for a model that only needs both present, and whatever B gains or loses by moving cancels.
"""

import functools
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.signal import fftconvolve

from rle_cli.core import Array, Canvas, Interactions
from rle_cli.estimators.remeasuring import FACTORIAL_CONTRAST, Experiment
from rle_cli.methods.rle.pictures.superpixels import resized, working_shape
from rle_cli.methods.rle.pictures.tuning import TUNING
from rle_cli.stats import t_threshold

_ROUNDING = 1e-5  # of the scores, which are mostly from float32; a smaller trial has no sign


class Stage:
    """Makes pictures in which some regions of a picture stand alone on a flat background."""

    def __init__(self, picture: Array, regions: Array) -> None:
        """From an (H, W, 3) picture and its (H, W) regions."""
        self._picture = picture
        self._regions = regions
        self._small_regions = resized(regions, working_shape(regions.shape))
        self._free_shifts = functools.cache(self._find_free_shifts)

    def can_separate(self, pair: Sequence[int]) -> bool:
        """Whether either region has room to move away from the other."""
        return any(len(self._free_shifts(*order)) for order in (pair, pair[::-1]))

    def trial(self, pair: Sequence[int], number: int, background: Array, rng: np.random.Generator) -> Experiment:
        """One trial on a (3,) colour. From one number to the next, the two regions take turns at moving."""
        orders = [order for order in (pair, pair[::-1]) if len(self._free_shifts(*order))]
        still, moving = orders[number % len(orders)]
        rows, columns = np.nonzero(self._regions == moving)
        height, width = self._regions.shape
        # A shift that was found at the working size may be a few pixels too long.
        shift = np.clip(
            rng.choice(self._free_shifts(still, moving)),
            (-rows.min(), -columns.min()),
            (height - 1 - rows.max(), width - 1 - columns.max()),
        )
        # In the order of the contrast: (A, B), (B), (A, B′), (B′).
        pictures = np.full((4, *self._picture.shape), background, dtype=np.uint8)
        pictures[:2, rows, columns] = self._picture[rows, columns]
        pictures[2:, rows + shift[0], columns + shift[1]] = self._picture[rows, columns]
        pictures[::2, self._regions == still] = self._picture[self._regions == still]
        return Experiment(pictures[None], FACTORIAL_CONTRAST)

    def _find_free_shifts(self, still: int, moving: int) -> Array:
        """(k, 2) the shifts, down and across, that keep `moving` inside the picture and clear of `still`."""
        regions = self._small_regions
        side = np.sqrt(regions.size)
        pixels = np.argwhere(regions == moving)
        if len(pixels) == 0 or still not in regions:  # too small to be seen at the working size
            return np.empty((0, 2), dtype=int)
        top, left = pixels.min(axis=0)
        bottom, right = pixels.max(axis=0) + 1
        silhouette = (regions == moving)[top:bottom, left:right]
        is_too_near = distance_transform_edt(regions != still) < TUNING.least_gap * side
        # For each position of the silhouette's corner, how many of its pixels would be too near.
        collisions = fftconvolve(is_too_near.astype(float), silhouette[::-1, ::-1].astype(float), "valid")
        shifts = np.argwhere(collisions < 0.5) - (top, left)
        far_shifts = shifts[np.hypot(*shifts.T) >= TUNING.least_move * side]
        return far_shifts * self._regions.shape // regions.shape


def sample(
    canvas: Canvas, regions: Array, candidates: Array, colours: Array, calls: int, rng: np.random.Generator
) -> dict[str, Array]:
    """Try (k, 2) pairs of the (H, W) regions in turn, while the calls last. `colours` is (j, 3), the picture's own.

    A pair's trials end once they agree, or once they have gone both ways. Returns each trial's pair as `moved`,
    (trials, 2), and its `moved_scores`, (trials, 4, targets); or nothing, if no pair can be separated.
    """
    stage = Stage(canvas.picture, regions)
    n_trials = calls // len(FACTORIAL_CONTRAST)
    moved = []
    scores: list[Array] = []
    for pair in candidates.tolist():
        if n_trials - len(scores) < TUNING.fewest_trials:
            break
        if not stage.can_separate(pair):
            continue
        own: list[Array] = []
        while len(scores) + len(own) < n_trials and _is_worth_more(own):
            # Halfway from a colour of the picture to a grey, so that the errors cover what depends on the background.
            background = (rng.choice(colours) + rng.integers(*TUNING.background_greys)) // 2
            own.append(stage.trial(pair, len(own), background, rng).scores(canvas.score_pictures)[0])
        moved += [pair] * len(own)
        scores += own
    if not scores:
        return {}
    return {"moved": np.array(moved), "moved_scores": np.array(scores)}


def _is_worth_more(scores: list[Array]) -> bool:
    """Whether a pair, by its trials' (4, targets) scores so far, may yet stand out for a target, and does not yet."""
    if len(scores) < 2:
        return True
    trials = FACTORIAL_CONTRAST @ np.array(scores)  # (trials, targets)
    rounding = _ROUNDING * np.abs(scores).max(axis=(0, 1))
    has_one_sign = (trials > rounding).all(axis=0) | (trials < -rounding).all(axis=0)
    if len(scores) < TUNING.fewest_trials:
        return bool(has_one_sign.any())
    errors = trials.std(axis=0, ddof=1) / np.sqrt(len(trials))
    is_clear = np.abs(trials.mean(axis=0)) > t_threshold(len(trials) - 1, TUNING.clear_arrangement_rate) * errors
    return bool((has_one_sign & ~is_clear).any()) and len(scores) < TUNING.most_trials


def fit(moved: Array, scores: Array, smallest: float) -> Interactions | None:
    """From each trial's (trials, 2) pair and (trials, 4) scores: the mean and error of the pairs with enough trials.

    A pair is shown only if all its trials have one sign: one that depends on the place or the ground is no finding.
    """
    pairs, counts = np.unique(moved, axis=0, return_counts=True)
    pairs = pairs[counts >= TUNING.fewest_trials]
    if len(pairs) == 0:
        return None
    by_pair = [scores[(moved == pair).all(axis=1)] @ FACTORIAL_CONTRAST for pair in pairs]
    has_one_sign = [trials.min() * trials.max() > 0 for trials in by_pair]
    return Interactions(
        "adjacent",
        pairs,
        np.array([trials.mean() for trials in by_pair]),
        np.array([trials.std(ddof=1) / np.sqrt(len(trials)) for trials in by_pair]),
        of="regions",
        smallest=np.where(has_one_sign, smallest, np.inf),
        freedom=min(len(trials) for trials in by_pair) - 1,
    )
