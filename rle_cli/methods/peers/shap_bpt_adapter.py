"""ShapBPT, through the shap-bpt package: Owen values over a tree of the picture's own shapes."""

import numpy as np
import shap_bpt

from rle_cli.core import Array, Estimate, WholeInput, region_sums

_GREY = 128  # the package leaves the fill to its caller
_BATCH = 4  # it refines what is weightiest after each batch, so small ones serve it best


def explain_image(subject: WholeInput[Array]) -> list[Estimate]:
    picture = np.ascontiguousarray(subject.original)
    explainer = shap_bpt.Explainer(
        lambda masks: subject.score(np.where(masks[..., None], picture, _GREY).astype(np.uint8)),
        picture,
        subject.targets,
    )
    # Two calls go to the whole and the empty picture, and the others go two at a time.
    heatmaps = explainer.explain_instance((subject.budget - 2) // 2 * 2, batch_size=_BATCH)
    return [
        Estimate(region_sums(heatmaps[k], subject.places), heatmap=heatmaps[k], baseline=explainer.base_f_0[k])
        for k in np.argsort(explainer.output_indexes)
    ]
