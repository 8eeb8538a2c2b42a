"""When more samples of a text would no longer change what is shown. Each is a `Rule` of `sample_until`."""

import numpy as np

from rle_cli.core import Array, Estimate, Interactions
from rle_cli.stats import noise_threshold

# The largest error to allow, as a share of the largest attribution; for a prompt, or so many nats.
_SHARE, _PROMPT_NATS = 0.1, 0.1
_LEADING = 2  # interactions that must be decided
_GO_ON = 1.3  # which asks for 1.7 times the samples


def of_deletions(estimate: Estimate, room: float) -> float:
    """The attributions are sure, and each leading interaction either stands out or would not with all the calls."""
    sizes, evidence = np.hstack([_evidence(family) for family in estimate.interactions])
    leading = evidence[np.argsort(-sizes, kind="stable")[:_LEADING]]
    is_undecided = ((leading < 1) & (leading * np.sqrt(room) > 1)).any()
    return max(_excess(estimate), _GO_ON * is_undecided)


def of_a_prompt(estimate: Estimate, room: float) -> float:
    return _excess(estimate, _PROMPT_NATS)


def of_shuffles(estimate: Estimate, room: float) -> float:
    """They end early only for want of promise, since a fit to few of them can be too sure of a pair. While none has
    moved the score, the one order that does may still be to come."""
    promise = max(_evidence(family)[1].max(initial=0) for family in estimate.interactions) * np.sqrt(room)
    return np.inf if promise > 1 or not estimate.order_range else 0


def _excess(estimate: Estimate, floor: float = 1e-300) -> float:
    return float(np.max(np.asarray(estimate.stderr)) / max(_SHARE * np.abs(estimate.attributions).max(), floor))


def _evidence(family: Interactions) -> Array:
    """(2, k) each size, and its standard errors over those needed to stand out; 0 for one too small to show."""
    sizes, needed = np.abs(family.values), noise_threshold(len(family.values)) * np.asarray(family.stderr)
    return np.array([sizes, (sizes > family.smallest) * sizes / np.maximum(needed, 1e-9 * sizes + 1e-300)])
