"""Causes in pictures: what a model looks at most, where that looks alike or lies at one place in several of them."""

import colorsys
from collections.abc import Mapping
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from rle_cli.core import Array, Grid
from rle_cli.diff.evidence import Evidence, Feature
from rle_cli.diff.shifts import Comparison, Shift
from rle_cli.results.result import Result

_JOINING_SHARE = 0.3  # of the strongest patch's effect, which a patch beside it needs to be of the same area
_LEVELS = 4  # of red, green and blue in an area's histogram
_ALIKE = (
    0.7  # the Bhattacharyya coefficient of two histograms, which is about the share of colour that they have in common
)
_MOST_GROUPS = 30  # for each run; the weaker areas cannot be causes
# Each name holds up to that hue, in degrees.
_HUES = {15: "red", 42: "orange", 70: "yellow", 165: "green", 200: "turquoise", 260: "blue", 335: "purple", 360: "red"}
_GREY_SATURATION = 0.25


class Area(NamedTuple):
    """The patches of one picture that speak most for its explained class."""

    patches: list[int]  # the strongest first
    effect: float
    colours: Array  # (_LEVELS³,) the share of each, among the pixels that matter


def leading_area(result: Result) -> Area | None:
    """The strongest patch, with the strong ones that are connected to it. None if nothing speaks for the class."""
    from scipy.ndimage import label

    explanation = result.explanation
    grid = explanation.input.geometry
    effects = np.array(explanation.effects.attributions)
    if not isinstance(grid, Grid) or result.picture is None or not explanation.quality.signal or effects.max() <= 0:
        return None
    is_strong = effects > _JOINING_SHARE * effects.max()
    components, _ = label(is_strong.reshape(grid.side, grid.side), np.ones((3, 3)))
    is_member = components.ravel() == components.ravel()[effects.argmax()]
    patches = sorted(np.flatnonzero(is_member).tolist(), key=lambda patch: -effects[patch])

    is_inside = is_member[grid.patch_map(result.picture.shape)]
    heat = np.asarray(result.heatmap)[is_inside].clip(min=0)
    levels = result.picture[is_inside] // (256 // _LEVELS)
    bins = np.ravel_multi_index(tuple(levels.T), (_LEVELS,) * 3)
    colours = np.bincount(bins, weights=heat**2, minlength=_LEVELS**3)
    return Area(patches, float(effects[patches].sum()), colours / (colours.sum() or 1))


def area_causes(comparison: Comparison, old_areas: Mapping[int, Area], new_areas: Mapping[int, Area]) -> list[Shift]:
    """From each run's leading areas, by their pictures' numbers."""
    features = [*_groups(old_areas, comparison.inputs), *_groups(new_areas, comparison.inputs)]
    if not features:
        return []
    # The other patches only show how far effects have drifted.
    covered = set().union(*(feature.cells for feature in features))
    for number, evidence in comparison.inputs.items():
        others = [patch for patch in range(len(evidence.parts)) if (number, patch) not in covered]
        largest = sorted(others, key=np.abs(evidence.changes).__getitem__, reverse=True)[:5]
        features += [Feature("patch", evidence.parts[patch], {number: [patch]}) for patch in largest]
    return [shift for shift in comparison.causes(features) if shift.feature.kind != "patch"]


def _groups(areas: Mapping[int, Area], pictures: Mapping[int, Evidence]) -> list[Feature]:
    """The strongest area that is left takes those that are at its place, or else those that look like it."""
    left = sorted(areas, key=lambda number: -areas[number].effect)
    features: list[Feature] = []
    while left and len(features) < _MOST_GROUPS:
        first = areas[left[0]]
        alike = [number for number in left if np.sqrt(areas[number].colours * first.colours).sum() > _ALIKE]
        at_its_place = [number for number in left if areas[number].patches[0] == first.patches[0]]
        picture = pictures[left[0]]
        place = picture.parts[first.patches[0]]
        if len(at_its_place) >= max(len(alike), 2):
            kind, name, members = "place", f"the place {place}", at_its_place
        else:
            name = f"the {_colour_name(first.colours)} area at {place} of {PurePath(picture.name).name}"
            kind, members = "area", alike or left[:1]
        features.append(Feature(kind, name, {number: areas[number].patches for number in members}))
        left = [number for number in left if number not in features[-1].places]
    return features


def _colour_name(colours: Array) -> str:
    """Of a histogram's commonest colour."""
    levels = np.unravel_index(colours.argmax(), (_LEVELS,) * 3)
    hue, saturation, brightness = colorsys.rgb_to_hsv(*((level + 0.5) / _LEVELS for level in levels))
    if saturation < _GREY_SATURATION:
        return ("dark", "grey", "grey", "white")[int(brightness * _LEVELS)]
    return next(name for limit, name in _HUES.items() if 360 * hue <= limit)
