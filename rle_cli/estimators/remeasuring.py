"""Measuring one interaction again, by direct edits of just its members.

Every such measurement is an `Experiment`: a few trials, each of which scores some inputs and takes a contrast of
them. Most are 2 × 2 factorials, f(1, 1) − f(1, 0) − f(0, 1) + f(0, 0), in which whatever either member does alone
cancels. The functions below only lay out the inputs.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from rle_cli.core import Array, layouts_of, untouched_layout
from rle_cli.estimators.enumeration import corners

FACTORIAL_CONTRAST = np.array([1.0, -1.0, -1.0, 1.0])


@dataclass(frozen=True)
class Experiment:
    """Trials of k inputs each, and the contrast of their scores that measures an interaction."""

    inputs: Array  # (trials, k, ...) layouts or pictures
    contrast: Array  # (k,)

    def scores(self, score: Callable[[Array], Array]) -> Array:
        """(trials, k), or (trials, k, targets) if `score` has targets. All inputs go to the model in one request."""
        n_trials, k, *input_shape = self.inputs.shape
        scores = score(self.inputs.reshape(n_trials * k, *input_shape))
        return scores.reshape(n_trials, k, *scores.shape[1:])

    def value(self, scores: Array) -> float:
        """The mean contrast of (trials, k) scores."""
        return float(np.mean(scores @ self.contrast))

    def measure(self, score: Callable[[Array], Array]) -> float:
        """Run the trials, with a function from m inputs to one target's (m,) scores."""
        return self.value(self.scores(score))


def removal_experiment(members: Sequence[int] | Array, surroundings: Array) -> Experiment:
    """For parts that count together: each subset of them is masked, in each of (trials, n) coalitions of the others."""
    n_parts = surroundings.shape[1]
    coalitions, signs = corners(members, n_parts)
    is_member = np.isin(np.arange(n_parts), members)
    return Experiment(layouts_of(coalitions & (surroundings | is_member)[:, None]), signs)


def reinsertion_experiment(pair: Sequence[int], fields: Array, n_trials: int, rng: np.random.Generator) -> Experiment:
    """For two words side by side: both are lifted out, and each goes back into one of two gaps, in all four ways.

    `fields` is (n,) each slot's field. Neighbours meet in the order given; other pairs take turns at both orders.
    """
    orders = [pair]
    if abs(pair[0] - pair[1]) != 1:
        orders.append(pair[::-1])
    field_slots = np.flatnonzero(fields == fields[pair[0]])
    others = np.setdiff1d(untouched_layout(len(fields)), pair)
    trials = []
    for trial in range(n_trials):
        words = orders[trial % len(orders)]
        gaps = rng.choice(field_slots[:-1], 2, replace=len(field_slots) == 2)
        trials.append([np.insert(others, gaps[list(choice)], words) for choice in product((0, 1), repeat=2)])
    # The words meet in two of the four layouts, so the contrast holds their effect twice.
    return Experiment(np.array(trials), FACTORIAL_CONTRAST / 2)


def distant_sites(edges: Array, n_parts: int) -> Array:
    """(sites, 2, 2): two of the (e, 2) edges, such that no slot of one touches a slot of the other."""
    touches = np.eye(n_parts, dtype=bool)
    touches[edges[:, 0], edges[:, 1]] = True
    touches[edges[:, 1], edges[:, 0]] = True
    slots_touch = touches[edges[:, None, :, None], edges[None, :, None, :]]  # (e, e, 2, 2)
    return edges[np.argwhere(~slots_touch.any(axis=(2, 3)))]


def placement_experiment(
    pair: Sequence[int], fields: Array, sites: Array, n_trials: int, rng: np.random.Generator
) -> Experiment | None:
    """For two adjacent parts of any geometry: each is put at one of two `distant_sites`, in all four ways.

    That cancels every effect of one part in one slot, and of both being present. Copies of other parts fill the
    slots that are left. None if the pair's field has no room for them to meet.
    """
    in_field = fields == fields[pair[0]]
    sites = sites[in_field[sites].all(axis=(1, 2))]
    if len(sites) == 0 or not in_field[pair[1]]:
        return None
    others = np.setdiff1d(np.flatnonzero(in_field), pair)
    drawn = rng.choice(sites, n_trials)
    drawn[1::2] = drawn[1::2, :, ::-1]  # every other trial has the other order
    trials = np.tile(untouched_layout(len(fields)), (n_trials, 2, 2, 1))
    for layouts, site in zip(trials, drawn, strict=True):
        layouts[..., list(pair)] = rng.choice(others, 2)
        layouts[..., site.ravel()] = rng.choice(others)
        for first, second in np.ndindex(2, 2):
            layouts[first, second, [site[first, 0], site[second, 1]]] = pair
    # The parts meet in two of the four layouts, so the contrast holds their effect twice.
    return Experiment(trials.reshape(n_trials, 4, -1), FACTORIAL_CONTRAST / 2)
