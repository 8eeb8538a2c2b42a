"""Integrated Hessians (Janizek et al., 2021), over one gate for each part.

The paper integrates over α and β, but the model only sees their product t, whose density is
-ln t. With gates from 0 to 1 that leaves one integral:

    Γ = ∫ -ln t · (t · Hessian(t) + diag(gradient(t))) dt

A row of Γ sums to that part's Integrated Gradient, and all of Γ to f(1) - f(0).
"""

import numpy as np
import torch

from rle_cli.core import Array, Estimate, Subject

_POINTS_IN_A_BATCH = 10


def explain(subject: Subject) -> list[Estimate]:
    function, start, end = subject.path()
    with torch.no_grad():
        baselines = function(start)[0].tolist()
    n = end.shape[1]
    matrices = np.zeros((len(baselines), n, n))
    points, weights = (end.new_tensor(values) for values in _quadrature(min(subject.steps, subject.budget - 2)))
    for t, weight in zip(points.split(_POINTS_IN_A_BATCH), weights.split(_POINTS_IN_A_BATCH), strict=True):
        gates = (t[:, None] * end).requires_grad_()
        for matrix, score in zip(matrices, function(gates).T, strict=True):
            (gradient,) = torch.autograd.grad(score.sum(), gates, create_graph=True)
            matrix += np.diag((weight @ gradient).detach().cpu().numpy())
            for part in range(n if gradient.requires_grad else 0):  # a linear model has no more
                (second,) = torch.autograd.grad(
                    gradient[:, part].sum(), gates, retain_graph=True, materialize_grads=True
                )
                matrix[part] += ((weight * t) @ second).detach().cpu().numpy()
    symmetric = (matrices + matrices.transpose(0, 2, 1)) / 2
    return [
        Estimate(matrix.sum(axis=1), relations=matrix, baseline=baseline)
        for matrix, baseline in zip(symmetric, baselines, strict=True)
    ]


def _quadrature(steps: int) -> tuple[Array, Array]:
    """Gauss-Legendre points and weights for ∫ -ln t · g(t) dt. t = s² tames the logarithm."""
    nodes, weights = np.polynomial.legendre.leggauss(steps)
    s = (nodes + 1) / 2
    return s**2, -2 * np.log(s) * s * weights
