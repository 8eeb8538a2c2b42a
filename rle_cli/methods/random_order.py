"""Random attributions: the score that any method has to beat."""

import numpy as np

from rle_cli.core import Estimate, Subject, digest, region_means


def explain(subject: Subject) -> list[Estimate]:
    is_text = isinstance(subject.original, str)
    # Seeded by the input too, or every input would get one and the same order.
    content = subject.original.encode() if is_text else subject.original.tobytes()
    rng = np.random.default_rng([subject.seed, *digest(content)])
    if is_text:
        return [Estimate(rng.uniform(-1, 1, len(subject.regions)))] * subject.targets
    heatmap = rng.uniform(-1, 1, subject.regions.shape)
    return [Estimate(region_means(heatmap, subject.regions), heatmap=heatmap)] * subject.targets
