"""Ordinary least squares."""

from dataclasses import dataclass

import numpy as np

from rle_cli.core import Array


@dataclass(frozen=True)
class LeastSquares:
    """A fit of p terms to m samples."""

    coefficients: Array  # (p,)
    stderr: Array  # (p,)
    left_out_residuals: Array  # (m,)
    freedom: int  # the residuals' degrees of freedom


def least_squares(terms: Array, response: Array) -> LeastSquares:
    """Fit an (m,) response to (m, p) terms.

    The errors are HC2 (MacKinnon and White, 1985), which hold under uneven noise: a coefficient's variance is
    Σ wₛ² eₛ² / (1 − hₛ), with wₛ the weight of sample s in it, eₛ the residual and hₛ the leverage.
    """
    sample_weights = np.linalg.pinv(terms)  # (p, m)
    coefficients = sample_weights @ response
    residuals = response - terms @ coefficients
    leverage = np.einsum("ij,ji->i", terms, sample_weights)
    residual_share = np.maximum(1 - leverage, 1e-9)
    stderr = np.sqrt(sample_weights**2 @ (residuals**2 / residual_share))
    return LeastSquares(coefficients, stderr, residuals / residual_share, round(residual_share.sum()))
