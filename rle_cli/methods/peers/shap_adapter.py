"""SHAP (Lundberg and Lee, 2017), through the shap package's Partition explainer, its choice for images and text."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import shap

from rle_cli.core import Array, Estimate, WholeInput, region_sums
from rle_cli.methods.peers.onto_parts import span_sums

# shap has no default mask for pictures; this is the one in its own ImageNet examples.
_IMAGE_MASK = "blur(128,128)"


def explain_text(whole: WholeInput[str]) -> list[Estimate]:
    """Each word gets the sum of its tokens' values."""
    tokenizer = whole.tokenizer()
    if not getattr(tokenizer, "is_fast", False):
        tokenizer = None  # shap needs the offsets that only a fast tokenizer gives; without one it splits at words

    def score(texts: Array) -> Array:
        return whole.score_inputs([str(text) for text in texts])

    explanation = _partition(whole, score, shap.maskers.Text(tokenizer), [whole.original])
    estimates = []
    for values, baseline in zip(explanation.values[0].T, explanation.base_values[0], strict=True):
        tokens = _located(whole.original, explanation.data[0], values)
        estimates.append(Estimate(span_sums(tokens, whole.part_locations), baseline=float(baseline)))
    return estimates


def explain_image(whole: WholeInput[Array]) -> list[Estimate]:
    """Each patch gets the sum of its pixels' values."""

    def score(pictures: Array) -> Array:
        return whole.score_inputs(pictures.astype(np.uint8))

    masker = shap.maskers.Image(_IMAGE_MASK, whole.original.shape)
    explanation = _partition(whole, score, masker, whole.original[None])
    by_pixel = explanation.values[0].sum(axis=2)  # (H, W, targets)
    return [
        Estimate(region_sums(heatmap, whole.part_locations), heatmap=heatmap, baseline=float(baseline))
        for heatmap, baseline in zip(np.moveaxis(by_pixel, -1, 0), explanation.base_values[0], strict=True)
    ]


def _partition(whole: WholeInput, score: Callable[[Array], Array], masker: Any, inputs: Any) -> Any:
    explainer = shap.PartitionExplainer(score, masker)
    # shap breaks ties with numpy's global generator, and spends its budget two calls at a time.
    state = np.random.get_state()
    np.random.seed(whole.seed)
    try:
        return explainer(inputs, max_evals=whole.budget // 2 * 2, silent=True)
    finally:
        np.random.set_state(state)


def _located(text: str, tokens: Array, values: Array) -> Iterator[tuple[int, int, float]]:
    """Each token's (start, end, value). shap returns the text's own pieces, in order, with the spaces moved about."""
    end = 0
    for token, value in zip(map(str.strip, tokens), values, strict=True):
        start = max(text.find(token, end), end)
        end = start + len(token)
        yield start, end, value
