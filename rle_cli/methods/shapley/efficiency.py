"""Making estimated Shapley values add up, as true ones do (the efficiency axiom)."""

from dataclasses import replace

import numpy as np

from rle_cli.core import Estimate


def adding_up_to(total: float, estimate: Estimate) -> Estimate:
    """The estimate with values that sum to `total`, and own effects that make each row of pairs sum to its value.

    The gap is shared in proportion to the values' variances, which is the least-squares correction. A value of exactly
    0 stays so.
    """
    (pairs,) = estimate.interactions
    stderr = np.asarray(estimate.stderr)
    variances = np.where(estimate.attributions != 0, stderr**2 + 1e-300, 0.0)
    gap = total - estimate.attributions.sum()
    values = estimate.attributions + gap * variances / (variances.sum() or 1)
    return replace(estimate, attributions=values, interactions=(pairs.with_own_effects(values, stderr),))
