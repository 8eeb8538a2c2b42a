"""The sections of an explanation that follow from a method's estimate."""

import numpy as np

from rle_cli.core import Array, Estimate, Interactions
from rle_cli.core.sections import Interaction, PictureSection, Region, RegionsSection
from rle_cli.results.explanation import Effects, Quality
from rle_cli.results.graph import find_groups, find_interactions
from rle_cli.results.pairs import Matrix, PairMatrix, Pairs


def effects(estimate: Estimate) -> Effects:
    """Each part's attribution and its error."""
    stderr = None if estimate.stderr is None else estimate.stderr.tolist()
    return Effects(attributions=estimate.attributions.tolist(), stderr=stderr, baseline=estimate.baseline)


def quality(estimate: Estimate, signal: bool) -> Quality:
    """What the method says of its own fit."""
    return Quality(
        signal=signal,
        exact=estimate.exact,
        algorithm=estimate.algorithm,
        fidelity=estimate.fidelity,
        agreement=estimate.agreement,
    )


def pairs(estimate: Estimate, signal: bool, digits: int | None) -> Pairs:
    """Without a signal nothing stands out, but the matrices are kept. They are rounded to `digits`, if given."""
    n = len(estimate.attributions)
    found = Pairs(
        interactions=find_interactions(estimate.interactions) if signal else [],
        matrices=[_matrix(family, n, digits) for family in estimate.interactions if family.fills_a_matrix],
        order_range=estimate.order_range,
    )
    return found.replace(groups=find_groups(found.cells()))


def interactions_without_matrices(estimate: Estimate) -> list[Interaction]:
    """Those that stand out, for an estimate of which no matrix is kept."""
    return [one.replace(has_cell=False, order=None) for one in find_interactions(estimate.interactions)]


def regions(estimate: Estimate, picture: PictureSection | None) -> RegionsSection | None:
    """A picture's regions under their letters, if the method found any."""
    found = estimate.regions
    if found is None:
        return None
    areas = np.bincount(found.slots.ravel()) / found.slots.size
    items = [
        Region(name=name, area=area, effect=effect, stderr=stderr)
        for name, area, effect, stderr in zip(found.names, areas, found.effects, found.stderr, strict=True)
    ]
    return RegionsSection(items=items, fidelity=found.fidelity)


def _matrix(family: Interactions, n: int, digits: int | None) -> PairMatrix:
    values, stderr, shrinkage = family.matrices(n)
    has_own_effects = family.own is not None
    paired = np.unique(family.members).tolist()
    is_partial = family.kind == "together" and not has_own_effects and len(paired) < n
    return PairMatrix(
        kind=family.kind,
        values=_rounded(values, digits),
        stderr=None if stderr is None else _rounded(stderr, digits),
        shrinkage=None if shrinkage is None else _rounded(shrinkage, digits),
        has_own_effects=has_own_effects,
        estimated_parts=paired if is_partial else None,
    )


def _rounded(matrix: Array, digits: int | None) -> Matrix:
    """(n, n) rounded to the decimal place that leaves the largest cell so many digits."""
    if not digits or not matrix.any():
        return matrix.tolist()
    magnitude = int(np.ceil(np.log10(np.abs(matrix).max())))
    return matrix.round(digits - magnitude).tolist()
