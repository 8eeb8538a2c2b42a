"""Do two regions count more as they lie than apart?

They stand alone on a flat background, and one of them, B, is moved to a random free place B′. A trial is

    [f(A, B) − f(B)] − [f(A, B′) − f(B′)]:  what A adds beside B, less what it adds with B elsewhere.

It is zero for a model that only needs both present, and whatever B gains or loses by moving cancels.
"""

import functools
from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.signal import fftconvolve

from rle_cli.core import Array, Canvas, Interactions
from rle_cli.estimators.remeasuring import FACTORIAL_CONTRAST, Experiment
from rle_cli.methods.rle.pictures.regions import touching
from rle_cli.methods.rle.pictures.together import RegionFit
from rle_cli.methods.rle.pictures.tuning import TUNING


class Stage:
    """Makes pictures in which some regions of a picture stand alone on a flat background."""

    def __init__(self, picture: Array, regions: Array) -> None:
        """From an (H, W, 3) picture and its (H, W) regions."""
        self._picture = picture
        self._regions = regions
        self._free_shifts = functools.cache(self._find_free_shifts)

    def can_separate(self, pair: Sequence[int]) -> bool:
        """Whether either region has room to move away from the other."""
        return any(len(self._free_shifts(*order)) for order in (pair, pair[::-1]))

    def joint_experiment(self, pairs: list[list[int]], background: Array) -> Experiment:
        """One trial of f(A, B) − f(A) − f(B) + f() for each pair, on one (3,) colour."""

        def showing(*members: int) -> Array:
            is_shown = np.isin(self._regions, members)[..., None]
            return np.where(is_shown, self._picture, background.astype(np.uint8))

        trials = [[showing(a, b), showing(a), showing(b), showing()] for a, b in pairs]
        return Experiment(np.array(trials), FACTORIAL_CONTRAST)

    def moving_experiment(self, pair: Sequence[int], backgrounds: Array, rng: np.random.Generator) -> Experiment:
        """One trial of the arrangement on each of (trials, 3) colours. The two regions take turns at moving."""
        orders = [order for order in (pair, pair[::-1]) if len(self._free_shifts(*order))]
        trials = []
        for (still, moving), background in zip(cycle(orders), backgrounds):
            down, across = rng.choice(self._free_shifts(still, moving))
            rows, columns = np.nonzero(self._regions == moving)
            # In the order of the contrast: (A, B), (B), (A, B′), (B′).
            pictures = np.full((4, *self._picture.shape), background, dtype=np.uint8)
            pictures[:2, rows, columns] = self._picture[rows, columns]
            pictures[2:, rows + down, columns + across] = self._picture[rows, columns]
            pictures[::2, self._regions == still] = self._picture[self._regions == still]
            trials.append(pictures)
        return Experiment(np.array(trials), FACTORIAL_CONTRAST)

    def _find_free_shifts(self, still: int, moving: int) -> Array:
        """(k, 2) the shifts, down and across, that keep `moving` inside the picture and clear of `still`."""
        side = max(self._regions.shape)
        pixels = np.argwhere(self._regions == moving)
        top, left = pixels.min(axis=0)
        bottom, right = pixels.max(axis=0) + 1
        silhouette = (self._regions == moving)[top:bottom, left:right]
        is_too_near = distance_transform_edt(self._regions != still) < TUNING.least_gap * side
        # For each position of the silhouette's corner, how many of its pixels would be too near.
        collisions = fftconvolve(is_too_near.astype(float), silhouette[::-1, ::-1].astype(float), "valid")
        shifts = np.argwhere(collisions < 0.5) - (top, left)
        return shifts[np.hypot(*shifts.T) >= TUNING.least_move * side]


def sample(
    canvas: Canvas,
    fits: Sequence[RegionFit],
    colours: Array,
    calls: int,
    rng: np.random.Generator,
) -> dict[str, Array]:
    """Screen pairs by their joint effect, and give fresh trials to the strongest.

    `fits` has each target's Together fit, and `colours` is (k, 3) the picture's own. Returns `moved`, (pairs, 2), and
    `moved_scores`, (pairs, trials, 4, targets); or nothing, if no pair can be separated.
    """
    stage = Stage(canvas.picture, fits[0].regions.slots)
    candidates = _candidates(stage, fits, calls // TUNING.calls_per_screened_pair)
    if not candidates:
        return {}
    strengths = _joint_strengths(canvas, stage, candidates, fits, colours.mean(axis=0).round())

    screening_calls = len(candidates) + len(np.unique(candidates)) + 1  # each pair, each region, and the background
    n_trials = (calls - screening_calls) // len(FACTORIAL_CONTRAST)
    n_pairs = int(np.clip(n_trials // TUNING.trials_per_pair, 1, TUNING.most_moved_pairs))
    pairs = [candidates[index] for index in np.argsort(-strengths, kind="stable")[:n_pairs]]

    # Halfway from the picture's colours to any shade of grey, so that the errors cover what depends on the background.
    shape = (len(pairs), n_trials // len(pairs))
    own_colours = rng.choice(colours, shape)
    greys = rng.integers(256, size=(*shape, 1))
    backgrounds = (own_colours + greys) // 2
    scores = [
        stage.moving_experiment(pair, pair_backgrounds, rng).scores(canvas.score_pictures)
        for pair, pair_backgrounds in zip(pairs, backgrounds, strict=True)
    ]
    return {"moved": np.array(pairs), "moved_scores": np.array(scores)}


def _candidates(stage: Stage, fits: Sequence[RegionFit], count: int) -> list[list[int]]:
    """Up to `count` pairs that can be separated: neighbours, and those that count most together."""
    regions = fits[0].regions.slots
    members = fits[0].pairs.members
    promise = np.max([fit.pairs.values / _largest(fit.pairs.values) for fit in fits], axis=0)
    promise[touching(regions)[members[:, 0], members[:, 1]]] += 1
    ranked = members[np.argsort(-promise, kind="stable")].tolist()
    rest = regions.max()
    separable = (pair for pair in ranked if rest not in pair and stage.can_separate(pair))
    return list(islice(separable, count))


def _joint_strengths(
    canvas: Canvas,
    stage: Stage,
    pairs: list[list[int]],
    fits: Sequence[RegionFit],
    background: Array,
) -> Array:
    """(pairs,) each one's joint effect alone on the background, over the strongest region's, for its best target."""
    experiment = stage.joint_experiment(pairs, background)
    joint = experiment.scores(canvas.score_pictures).swapaxes(1, 2) @ experiment.contrast  # (pairs, targets)
    joint = joint / np.array([_largest(fit.regions.effects) for fit in fits])
    # A negative joint effect is most often saturation, which does not depend on place, so it counts half.
    return np.maximum(joint, -joint / 2).max(axis=1)


def _largest(values: Array) -> float:
    """A size to divide by: the largest, or 1 if all are 0."""
    return float(np.abs(values).max()) or 1.0


def fit(pairs: Array, scores: Array, smallest: float | Array) -> Interactions:
    """From (pairs, 2) regions and their (pairs, trials, 4) scores: each pair's mean trial and its standard error."""
    trials = scores @ FACTORIAL_CONTRAST
    n_trials = trials.shape[1]
    return Interactions(
        "adjacent",
        pairs,
        trials.mean(axis=1),
        trials.std(axis=1, ddof=1) / np.sqrt(n_trials),
        of="regions",
        smallest=smallest,
        freedom=n_trials - 1,
    )
