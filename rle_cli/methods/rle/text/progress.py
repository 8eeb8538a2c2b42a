"""What the stopping rule sees of a text's fits: whether more samples could still change what is shown.

`room` is how many times its samples so far a step may take. Errors are taken to fall with its root.
"""

from dataclasses import replace

import numpy as np

from rle_cli.core import Array, Estimate, Interactions
from rle_cli.estimators.stopping import Progress, attribution_progress
from rle_cli.stats import noise_threshold


def deletions_progress(estimate: Estimate, room: float) -> Progress:
    """Undecided while no interaction stands out, but one would with all the calls."""
    best = max((_significance(family).max(initial=0) for family in estimate.interactions), default=0)
    return replace(attribution_progress(estimate), is_undecided=bool(best < 1 < best * np.sqrt(room)))


def shuffles_progress(estimate: Estimate, room: float) -> Progress:
    """Undecided while any pair would stand out with all the calls, since a fit to few shuffles can be too sure of it.

    Also undecided while no shuffle has moved the score: the one order that does may still be to come.
    """
    best = max(_significance(family).max(initial=0) for family in estimate.interactions)
    has_promise = bool(best * np.sqrt(room) > 1)
    return Progress(error=0.0, is_undecided=has_promise or not estimate.order_range)


def _significance(family: Interactions) -> Array:
    """(k,) each size over the size that would stand out from the noise; 0 for one that is too small to be shown."""
    sizes = np.abs(family.values)
    needed = noise_threshold(len(sizes)) * np.asarray(family.stderr)
    needed = np.maximum(needed, 1e-9 * sizes + 1e-300)  # an exact value has no error
    return np.where(sizes > family.smallest, sizes / needed, 0.0)
