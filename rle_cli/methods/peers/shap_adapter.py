"""SHAP, through the shap package's Partition explainer, its choice for images and text."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import shap

from rle_cli.core import Array, Estimate, WholeInput, region_sums
from rle_cli.methods.peers.onto_parts import span_sums

# shap has no default fill for pictures; this is the one in its own ImageNet examples.
_IMAGE_FILL = "blur(128,128)"


def explain_text(subject: WholeInput[str]) -> list[Estimate]:
    # shap needs the character offsets that only a fast tokenizer gives; without one it splits at words.
    tokenizer = subject.tokenizer()
    masker = shap.maskers.Text(tokenizer if getattr(tokenizer, "is_fast", False) else None)
    found = _partition(subject, masker, [subject.original], lambda texts: list(map(str, texts)))
    return [
        Estimate(span_sums(_located(subject.original, found.data[0], values), subject.places), baseline=float(baseline))
        for values, baseline in zip(found.values[0].T, found.base_values[0], strict=True)
    ]


def explain_image(subject: WholeInput[Array]) -> list[Estimate]:
    masker = shap.maskers.Image(_IMAGE_FILL, subject.original.shape)
    found = _partition(subject, masker, subject.original[None], lambda pictures: pictures.astype(np.uint8))
    heatmaps = np.moveaxis(found.values[0].sum(axis=2), -1, 0)
    return [
        Estimate(region_sums(heatmap, subject.places), heatmap=heatmap, baseline=float(baseline))
        for heatmap, baseline in zip(heatmaps, found.base_values[0], strict=True)
    ]


def _partition(subject: WholeInput, masker: Any, inputs: Any, convert: Any) -> Any:
    explainer = shap.PartitionExplainer(lambda batch: subject.score(convert(batch)), masker)
    # shap breaks ties with numpy's global generator, and spends its budget two calls at a time.
    state = np.random.get_state()
    np.random.seed(subject.seed)
    try:
        return explainer(inputs, max_evals=subject.budget // 2 * 2, silent=True)
    finally:
        np.random.set_state(state)


def _located(text: str, tokens: Array, values: Array) -> Iterator[tuple[int, int, float]]:
    """shap returns the text's own pieces, in order, with the spaces moved about."""
    position = 0
    for token, value in zip(map(str.strip, tokens), values, strict=True):
        start = max(text.find(token, position), position)
        position = start + len(token)
        yield start, position, value
