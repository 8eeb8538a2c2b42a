"""The tuning values of rle on a picture. Those of the grid's shuffles are in `methods.rle.grid.tuning`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PictureTuning:
    """Those marked * were varied on MobileNetV3 with photos that no benchmark uses. The others are judgements.

    `python -m benchmarks.marks` measures all the values together. Lengths are in units of the root of the picture's
    area, and colour distances are in CIELAB units.
    """

    # With --refine below 1
    fewest_shuffles: int = 10  # in each run
    fewest_beside_shuffles: int = 60  # fewer calls than these make a worse map than the shuffles do

    # Sharing out the calls. The map gets what the other steps leave.
    fewest_for_regions: int = 160  # below it the tests would leave the map too little
    fewest_for_given_regions: int = 60  # the user's regions are what was asked for, so they come before the map
    together_share: float = 0.28  # * at 300 calls, the 16 coalitions of five regions under two and a half fills
    fewest_together: int = 64  # the same under two fills
    share_for_many_regions: float = 0.4  # for regions with too many coalitions to try all
    most_alone_share: float = 0.13  # for such regions; the strongest are removed alone, as far as these calls go
    arrangement_share: float = 0.11
    checks_share: float = 0.085
    fewest_checks: int = 14  # the blank, and for each check a few sets that fail and one that works
    calls_for_each_of_the_checks: int = 6  # at the least; a small budget must leave the map some
    # Past these a step gains little.
    most_for_a_test: int = 1200
    most_checks: int = 60

    # Superpixels
    n_superpixels: int = 256
    working_pixels: int = 448**2  # edges are found at this size at most, which bounds the time for a large picture
    edge_blur_divisor: int = 150  # the picture is blurred by its side over this before edges are found
    strong_edge_quantile: float = 0.9  # such edges get a strength of about 1, whatever the picture's contrast
    compactness: float = 0.06  # the watershed's cost for a pixel of distance, in pieces of the side below
    compactness_side: int = 14  # in pixels: 256 superpixels of a 224 × 224 picture
    snapping_steps: int = 5  # each moves a border by one pixel
    snapping_margin: float = 25  # by which another superpixel's colour has to fit a pixel better
    colour_scale: float = 40  # superpixels this far apart in colour have a similarity of 1 / e

    # Fills
    colour_grid: int = 3  # the picture's own colours are the means of so many × so many patches
    dark_and_light: tuple[float, float] = (0.125, 0.875)  # * their quantiles; these pairs hold best on other fills

    # The map's masks. Later rounds mask smaller blobs, closer to the ranking so far.
    map_rounds: int = 10
    fewest_masks_in_a_round: int = 4
    blob_sizes: tuple[float, float] = (0.22, 0.1)  # * at the start, and after `masks_to_smallest_blobs`
    masks_to_smallest_blobs: int = 75
    exploration: tuple[float, float] = (2, 1)  # * the noise in the first and last round, beside a ranking of spread 1
    masked_share_range: tuple[float, float] = (0.15, 0.6)  # *
    candidates_for_a_mask: int = 8  # * of which the most telling is taken
    idle_interest: float = 0.1  # in the error of the lowest superpixel, beside 1 more for the highest
    fewest_masks_to_settle: int = 30  # under --tolerance; on fewer, the errors are themselves too unsure

    # The prior of the superpixels' effects. The variances stand beside 1 for its smooth part.
    length_scale: float = 0.12  # *
    own_variance: float = 0.05
    hint_variance: float = 0.15
    mean_variance: float = 1.0
    given_variance: float = 1.0  # of the sum of the effects that the user's regions have as wholes
    contrast_power: float = 0.7  # * a superpixel's spread grows so with how much masking changes it
    least_contrast: float = 10  # in levels of 255, since the fills differ from the mean colour too
    cutting_weights: tuple[float, ...] = (1, 0.3, 0.1, 0.01, 1e-4)  # those tried for masks that cut through regions
    least_evidence: float = 5  # the log likelihood ratio, against a map of zeros, at which the map stands out

    # Small evidence
    most_spikes: int = 8
    strong_share: float = 0.12  # of all the evidence; a superpixel of the usual size has under a hundredth
    strong_density: float = 10  # times the picture's mean, which in a tiny picture asks for more than that share
    zoom_pieces: int = 9
    fewest_pixels_to_zoom: int = 9 * 16
    fleck_spreads: float = 4  # a fleck's distance from its superpixel's colour, in medians of that distance
    least_fleck_contrast: float = 20  # in levels of 255
    fleck_rim: int = 2  # pixels, over which resizing blends it with the ground
    rounds_after_zooming: int = 3  # it takes some rounds to tell the finer pieces apart

    # Regions
    most_lettered: int = 7  # as far as the calls can try all their coalitions
    spare_segments: int = 5  # Ward's method stops at so many more segments than there may be letters
    least_importance: float = 0.08  # by the map, beside the strongest segment's; one with less is not tested
    least_strength: float = 0.1  # by the tests, beside the strongest region's; one with less gets no letter
    largest_small_thing: float = 0.025  # of the picture's area
    merge_colour_unit: float = 25
    merge_distance_unit: float = 0.15
    idle_weight: float = 0.3  # of a superpixel that does not matter, beside 1 for one of mean importance
    importance_cap: float = 2.5  # or one small thing that decides everything would be cut into slivers

    # Pairs of regions
    fills_for_many_regions: int = 3  # each fill's level has to be fitted
    most_paired_regions: int = 20  # 190 terms, which is more than the calls can tell apart
    most_curved_regions: int = 8
    idle_relevance: float = 0.5  # shared out among the regions, beside 1 more for the one of the strongest own effect
    smallest_pair: float = 0.08  # of the strongest region's effect; a smaller pair is not shown, however sure it is
    false_pair_rate: float = 0.03  # * with the arrangements' 1%, under the 5% that rle promises for a run

    # Seams
    seam_masks: int = 4
    seam_width: float = 0.036  # 8 pixels at 224
    # If the band leaves less of the pairs' spread, the model is taken to be local. Sums over windows twice as wide as
    # the band leave up to 0.05, and a real network often under 0.3.
    vanished_share: float = 0.08

    # Arrangement
    most_candidates: int = 10  # each costs a search for free places
    neighbours_promise: float = 0.5  # beside 1 for the strongest pair
    fewest_trials: int = 5
    smallest_arrangement: float = 0.15  # as `smallest_pair`; weaker ones tend to turn on another ground
    most_trials: int = 12
    clear_arrangement_rate: float = 0.001  # one-sided; trials end early only for a pair that is well past the test
    background_greys: tuple[int, int] = (40, 216)
    least_gap: float = 0.1  # between the two regions when they are apart
    least_move: float = 0.2

    # Checks
    most_regions_in_every_set: int = 8


TUNING = PictureTuning()
