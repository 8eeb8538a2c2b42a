"""Grad-CAM (Selvaraju et al., 2017), through Captum.

With Aᵏ a layer's k-th feature map and y the class's logit, the map is ReLU(Σₖ αₖ Aᵏ), where αₖ is the mean of ∂y/∂Aᵏ.
"""

from typing import Any

import torch
from captum.attr import LayerAttribution, LayerGradCam

from rle_cli.core import Array, Estimate, WholeInput, region_means
from rle_cli.methods.gradients.feature_maps import last_feature_layer
from rle_cli.notices import Notice

_EMPTY_MAP = Notice(
    "no-signal", "Grad-CAM's map is empty: it shows only positive values, and found none. Try --method rle."
)


def explain_image(whole: WholeInput[Array]) -> list[Estimate]:
    """The map is enlarged bilinearly to the picture, and each patch gets the mean of its pixels."""
    scores, _, picture = whole.gradient_path()
    layer = last_feature_layer(scores, picture)
    tap = torch.nn.Identity()  # Captum reads one module, whose output must be (1, channels, rows, columns)

    def tapped_scores(pictures: Any) -> Any:
        with layer.passing_through(tap):
            return scores(pictures)

    estimates = []
    for target in range(whole.n_targets):
        cells = LayerGradCam(tapped_scores, tap).attribute(picture, target, relu_attributions=True)
        enlarged = LayerAttribution.interpolate(cells.detach().float(), whole.original.shape[:2], "bilinear")
        heatmap = enlarged[0, 0].cpu().double().numpy()
        notices = () if heatmap.any() else (_EMPTY_MAP,)
        estimates.append(Estimate(region_means(heatmap, whole.part_locations), heatmap=heatmap, notices=notices))
    return estimates
