"""Random attributions: the score that any method has to beat."""

import numpy as np

from rle_cli.core import Array, Estimate, WholeInput, digest, region_means


def explain_image(subject: WholeInput[Array]) -> list[Estimate]:
    heatmap = _generator(subject.seed, subject.original.tobytes()).uniform(-1, 1, subject.places.shape)
    return [Estimate(region_means(heatmap, subject.places), heatmap=heatmap)] * subject.targets


def explain_text(subject: WholeInput[str]) -> list[Estimate]:
    values = _generator(subject.seed, subject.original.encode()).uniform(-1, 1, len(subject.places))
    return [Estimate(values)] * subject.targets


def _generator(seed: int, content: bytes) -> np.random.Generator:
    """Seeded by the input too, or every input would get one and the same order."""
    return np.random.default_rng([seed, *digest(content)])
