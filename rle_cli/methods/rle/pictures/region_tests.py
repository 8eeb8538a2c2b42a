"""The calls that follow the map: the masks of whole regions, and then the measurements of those that matter."""

from dataclasses import replace

import numpy as np

from rle_cli.core import Array, Canvas, Game, Interactions, NamedRegions, RegionEffects
from rle_cli.core.sections import REST
from rle_cli.estimators import streams
from rle_cli.methods.rle.pictures import arrangement, seams, together
from rle_cli.methods.rle.pictures.budget import Split
from rle_cli.methods.rle.pictures.fit import PictureFit
from rle_cli.methods.rle.pictures.masks import Masks, score_with_complements
from rle_cli.methods.rle.pictures.references import References
from rle_cli.methods.rle.pictures.regions import lettered
from rle_cli.methods.rle.pictures.samples import Samples
from rle_cli.methods.rle.pictures.superpixels import Superpixels, touching
from rle_cli.methods.rle.pictures.tuning import TUNING

RegionFit = tuple[RegionEffects, Interactions]  # one target's


class RegionTests:
    """The tests of one picture."""

    def __init__(
        self, game: Game, canvas: Canvas, references: References, superpixels: Superpixels, split: Split
    ) -> None:
        self._canvas = canvas
        self._references = references
        self._superpixels = superpixels
        self._split = split
        self._is_random = game.is_random
        self._rng = streams.REGION_TESTS.generator(game.seed)

    def run(self, samples: Samples, tested: NamedRegions) -> Samples:
        """The map's samples, with all that the tests of these regions add."""
        canvas = self._canvas
        region_of_superpixel = self._superpixels.overlaps(tested.slots).argmax(axis=0).astype(np.int16)
        score = canvas.segment_scorer(tested.slots, self._references.pictures)
        coalitions, fills = together.draw_coalitions(len(tested.names), self._n_masks(len(tested.names)), self._rng)
        scores = score_with_complements(score, coalitions, fills)
        masks = samples.masks + Masks(
            coalitions[:, region_of_superpixel], fills, scores, np.ones(len(fills), dtype=bool)
        )

        targets = range(scores.shape[-1])
        fits = [PictureFit(self._superpixels, masks.for_target(target), region_of_superpixel) for target in targets]
        shown = tested
        shown_as = np.arange(len(tested.names))
        if not canvas.given_regions:
            shown_as = _letter_numbers([fit.of_regions(tested) for fit in fits])
            shown = lettered(shown_as[tested.slots])
        region_fits = [fit.of_regions(shown) for fit in fits]

        n_alone = self._split.alone - 1 if self._split.alone else len(shown.names)
        strongest = np.argsort(-_strengths(region_fits), kind="stable")[:n_alone]
        seam_rows = seams.repeated_rows(masks)
        seam_coalitions = coalitions[seam_rows - len(samples.masks)]
        measured = {
            "alone_regions": strongest,
            "alone_losses": together.losses_alone(score, shown_as == strongest[:, None]),
            "seam_rows": seam_rows,
            "seam_scores": seams.sample(canvas, tested.slots, self._references, seam_coalitions),
        }
        candidates = _arrangement_candidates(shown, region_fits)
        colours = self._references.own_colours
        measured |= arrangement.sample(canvas, shown.slots, candidates, colours, self._split.arrangement, self._rng)
        return replace(samples, masks=masks, tested=region_of_superpixel, regions=shown, measured=measured)

    def _n_masks(self, n_regions: int) -> int:
        """A random model is paid again for the removals alone, which another's masks have already given."""
        if self._is_random and not self._split.alone:
            return (self._split.together - n_regions - 1) // 2
        return self._split.together // 2


def _strengths(fits: list[RegionFit]) -> Array:
    """(n,) the most that each region does for any target, alone or in a pair, beside 1 for the strongest."""
    by_target = []
    for regions, pairs in fits:
        matrix, _, _ = pairs.matrices(len(regions.effects))
        # A partner's being there or not moves a region's effect by half of their pair.
        by_target.append(_relative(np.abs(regions.effects) + np.abs(matrix).max(axis=1) / 2))
    return np.max(by_target, axis=0)


def _letter_numbers(fits: list[RegionFit]) -> Array:
    """(n,) each tested region's number among those shown. The strongest come first, and the weak join the rest."""
    strengths = _strengths(fits)[:-1]
    matters = strengths >= TUNING.least_strength * strengths.max()
    n_lettered = matters.sum()
    sizes = np.max([_relative(np.abs(regions.effects[:-1])) for regions, _ in fits], axis=0)
    ranks = np.argsort(np.argsort(-np.where(matters, sizes, -1), kind="stable"))
    return np.append(np.minimum(ranks, n_lettered), n_lettered).astype(np.int16)


def _arrangement_candidates(regions: NamedRegions, fits: list[RegionFit]) -> Array:
    """(k, 2) the pairs of named regions, first those that count most together, and neighbours before others."""
    members = fits[0][1].members
    promise = np.max([_relative(pairs.values) for _, pairs in fits], axis=0)
    promise[touching(regions.slots)[members[:, 0], members[:, 1]]] += TUNING.neighbours_promise
    ranked = members[np.argsort(-promise, kind="stable")]
    if regions.names[-1] == REST:
        ranked = ranked[ranked[:, 1] != len(regions.names) - 1]
    return ranked[: TUNING.most_candidates]


def _relative(values: Array) -> Array:
    """Over the largest size among them, so that targets can be compared."""
    return values / (np.abs(values).max() or 1)
