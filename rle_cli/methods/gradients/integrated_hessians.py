"""Integrated Hessians (Janizek et al., 2021), over one gate for each part.

The paper integrates over α and β, but the model only sees their product t, whose density is
-ln t. With gates from 0 to 1 that leaves one integral:

    Γ = ∫ -ln t · (t · Hessian(t) + diag(gradient(t))) dt

A row of Γ sums to that part's Integrated Gradient, and all of Γ to f(1) - f(0).
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from rle_cli.core import Array, Estimate, Interactions, WholeInput

_POINTS_IN_A_BATCH = 10
_SHARPNESS = 30


class _SmoothRelu(TorchFunctionMode):
    """A ReLU's second derivative is zero wherever it exists, so its bend would be missed. As in the
    paper it gets a softplus's derivatives; here it keeps its own values."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function not in (torch.relu, torch.Tensor.relu, torch.nn.functional.relu):
            return function(*args, **kwargs or {})
        smooth = torch.nn.functional.softplus(args[0], _SHARPNESS)
        return smooth + (args[0].clamp(min=0) - smooth).detach()


def explain(subject: WholeInput[str]) -> list[Estimate]:
    function, start, end = subject.path()
    with torch.no_grad():
        baselines = function(start)[0].tolist()
    n = end.shape[1]
    matrices = np.zeros((len(baselines), n, n))
    edges = _panel_edges(function, end, min(subject.steps, (subject.budget - 3) // 3))
    points, weights = (end.new_tensor(values) for values in _quadrature(edges))
    for t, weight in zip(points.split(_POINTS_IN_A_BATCH), weights.split(_POINTS_IN_A_BATCH), strict=True):
        gates = (t[:, None] * end).requires_grad_()
        with _SmoothRelu():
            scores = function(gates)
        for matrix, score in zip(matrices, scores.T, strict=True):
            (gradient,) = torch.autograd.grad(score.sum(), gates, create_graph=True)
            matrix += np.diag((weight @ gradient).detach().cpu().numpy())
            for part in range(n if gradient.requires_grad else 0):  # a linear model has no more
                (second,) = torch.autograd.grad(
                    gradient[:, part].sum(), gates, retain_graph=True, materialize_grads=True
                )
                matrix[part] += ((weight * t) @ second).detach().cpu().numpy()
    symmetric = (matrices + matrices.transpose(0, 2, 1)) / 2
    return [
        Estimate(matrix.sum(axis=1), None, (Interactions.from_matrix("together", matrix, own=True),), baseline)
        for matrix, baseline in zip(symmetric, baselines, strict=True)
    ]


def _panel_edges(function: Callable[[Any], Any], end: Any, panels: int) -> Array:
    """Cut 0 to 1 finest where the gradient changes most. Attention can flip within a thousandth
    of the path, and even steps would miss that spike in the Hessian or land on it."""

    def measure(places: Array) -> Array:
        gates = (end.new_tensor(places)[:, None] * end).requires_grad_()
        score = function(gates)[:, 0]
        (gradient,) = torch.autograd.grad(score.sum(), gates)
        return torch.column_stack([score, gradient]).detach().cpu().double().numpy()

    edges = np.linspace(0, 1, max(panels // 3, 1) + 1) ** 2
    measured = measure(edges)
    while len(edges) <= panels:
        widths, rises, gradients = np.diff(edges), np.diff(measured[:, 0]), measured[:, 1:]
        # A rise that the two ends' slopes do not account for hides a spike between them.
        hidden = np.abs(rises / widths - (gradients[1:] + gradients[:-1]).sum(axis=1) / 2)
        worst = np.argmax((np.abs(np.diff(gradients, axis=0)).sum(axis=1) + hidden) * widths**0.25)
        middle = edges[worst : worst + 2].mean(keepdims=True)
        edges, measured = np.insert(edges, worst + 1, middle), np.insert(measured, worst + 1, measure(middle), axis=0)
    return edges


def _quadrature(edges: Array) -> tuple[Array, Array]:
    """Two Gauss points in each panel, and weights for ∫ -ln t · g(t) dt. t = s² tames the logarithm."""
    low, widths = np.sqrt(edges[:-1, None]), np.diff(np.sqrt(edges))[:, None]
    s = low + widths * (1 + np.array([-1, 1]) / np.sqrt(3)) / 2
    return (s**2).ravel(), (-2 * np.log(s) * s * widths).ravel()
