"""The tuning values of rle on a picture. Those of its first step are in `methods.rle.grid.tuning`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PictureTuning:
    """The values are judgements, with no ablation of their own. A comment says what each is for.

    The rules for stopping early were tuned on 8 photos that no benchmark uses. `python -m benchmarks.marks` measures
    all the values together. Lengths are shares of the picture's side, and colour distances are in CIELAB units.
    """

    # Sharing out the calls that --refine takes from the shuffles. The map gets what the tests leave.
    fewest_shuffles: int = 10  # in each run
    fewest_for_map: int = 60
    fewest_for_regions: int = 200
    together_share: float = 0.25
    arrangement_share: float = 0.2
    checks_share: float = 0.05
    fewest_together: int = 72  # 36 coalitions and their complements, for 21 pairs
    # Past these a step gains little, and the calls go to the shuffles.
    most_for_map: int = 1500
    most_for_a_test: int = 1200
    most_checks: int = 20

    # Superpixels
    n_superpixels: int = 256
    edge_blur_divisor: int = 150  # the picture is blurred by its side over this before edges are found
    strong_edge_quantile: float = 0.9  # such edges get a strength of about 1, whatever the picture's contrast
    compactness: float = 0.06  # the watershed's cost for a pixel of distance, in pieces of the side below
    compactness_side: int = 14  # in pixels: 256 superpixels of a 224 × 224 picture
    snapping_steps: int = 5  # each moves a border by one pixel
    snapping_margin: float = 25  # by which another superpixel's colour has to fit a pixel better
    colour_scale: float = 40  # superpixels this far apart in colour have a similarity of 1 / e

    # References
    colour_grid: int = 3  # the flat colours are the means of so many × so many patches
    flattened_pieces: tuple[int, ...] = (6, 12, 25, 42)

    # The map's samples. Later rounds mask smaller blobs, closer to the ranking so far.
    map_rounds: int = 12
    blob_sizes: tuple[float, float] = (0.18, 0.08)  # at the start, and after `calls_to_smallest_blobs`
    calls_to_smallest_blobs: int = 300
    exploration: tuple[float, float] = (2, 1)  # the noise in the first and last round, beside a ranking of spread 1
    masked_share_range: tuple[float, float] = (0.15, 0.6)
    # The map has settled when it correlates so well with that of two rounds before. On few calls the prior alone
    # would do that.
    settled_correlation: float = 0.95
    fewest_rounds_to_settle: int = 5
    fewest_calls_to_settle: int = 170

    # The map's prior. The variances stand beside 1 for its smooth part.
    length_scale: float = 0.07
    own_variance: float = 0.05
    hint_variance: float = 0.15
    nuisance_penalty: float = 0.05  # nearly none; it only keeps nuisance terms that repeat each other solvable

    # The heat map
    grid_blur: float = 0.3  # of a patch's side, to take the corners off the grid's attributions
    grid_weight: float = 0.4  # beside 1 for the superpixels
    shuffles_for_full_weight: int = 550  # the fewer the shuffles, the less the grid has to add
    least_evidence: float = 5  # the log likelihood ratio, against a map of zeros, at which the map stands out

    # Regions
    n_segments: int = 12
    n_regions: int = 7  # beside the rest of the picture; one fewer if Together has under the calls below
    calls_for_all_regions: int = 160  # each region more needs several coalitions for each of its pairs
    merge_colour_unit: float = 25
    merge_distance_unit: float = 0.15
    idle_weight: float = 0.3  # of a superpixel that does not matter, beside 1 for one of mean importance
    importance_cap: float = 2.5  # or one small thing that decides everything would be cut into slivers
    smallest_crumb: float = 0.003  # of the picture's area; a smaller piece of the rest joins a region

    # Together
    coalitions_per_reference: int = 10  # each reference's level has to be fitted, so each serves many
    smallest_pair: float = 0.08  # of the strongest region's effect; a smaller pair is not shown, however sure it is
    together_first_look: float = 0.75  # of its calls
    fewest_together_to_settle: int = 150
    together_relative_error: float = 0.15  # the median pair's error, over the strongest pair

    # Seams
    seam_calls: int = 16
    seam_width: float = 0.036  # 8 pixels at 224
    vanished_share: float = 0.2  # if the band leaves less of the pairs' spread, the model is taken to be local

    # Arrangement
    calls_per_screened_pair: int = 12  # of the step's calls; the screening itself takes about two of them
    trials_per_pair: int = 10
    most_moved_pairs: int = 6
    least_gap: float = 0.1  # between the two regions when they are apart
    least_move: float = 0.2


TUNING = PictureTuning()
