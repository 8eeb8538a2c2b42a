"""Random attributions: the score that any method has to beat."""

import numpy as np

from rle_cli.core import Array, Estimate, WholeInput, digest, region_means
from rle_cli.estimators import streams


def explain_image(whole: WholeInput[Array]) -> list[Estimate]:
    """A uniform value from −1 to 1 for each pixel."""
    heatmap = _generator(whole.seed, whole.original.tobytes()).uniform(-1, 1, whole.part_locations.shape)
    return [Estimate(region_means(heatmap, whole.part_locations), heatmap=heatmap)] * whole.n_targets


def explain_text(whole: WholeInput[str]) -> list[Estimate]:
    """A uniform value from −1 to 1 for each word."""
    values = _generator(whole.seed, whole.original.encode()).uniform(-1, 1, len(whole.part_locations))
    return [Estimate(values)] * whole.n_targets


def _generator(seed: int, content: bytes) -> np.random.Generator:
    """Seeded by the input too, or every input would get one and the same order."""
    return streams.RANDOM_ATTRIBUTIONS.generator(seed, *digest(content))
