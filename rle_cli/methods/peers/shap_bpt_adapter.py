"""ShapBPT, through the shap-bpt package: Owen values over a tree of the picture's own shapes."""

import numpy as np
import shap_bpt

from rle_cli.core import Array, Estimate, WholeInput, region_sums

_GREY = 128  # the package leaves the colour of a mask to its caller
_BATCH = 4  # it refines what is weightiest after each batch, so small ones serve it best


def explain_image(whole: WholeInput[Array]) -> list[Estimate]:
    """Each patch gets the sum of its pixels' values."""
    picture = np.ascontiguousarray(whole.original)

    def score(kept_pixels: Array) -> Array:
        return whole.score_inputs(np.where(kept_pixels[..., None], picture, _GREY).astype(np.uint8))

    explainer = shap_bpt.Explainer(score, picture, whole.n_targets)
    # Two calls go to the whole and the empty picture, and the others go two at a time.
    heatmaps = explainer.explain_instance((whole.budget - 2) // 2 * 2, batch_size=_BATCH)
    estimates = []
    for position in np.argsort(explainer.output_indexes):  # the package has put the targets in an order of its own
        heatmap = heatmaps[position]
        attributions = region_sums(heatmap, whole.part_locations)
        estimates.append(Estimate(attributions, heatmap=heatmap, baseline=explainer.base_f_0[position]))
    return estimates
