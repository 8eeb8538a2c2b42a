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

_POINTS_IN_A_BATCH = 10  # bounds the memory of a backward pass
_CALLS_PER_PANEL = 3  # its edge, and two Gauss points
# These three are judgements.
_SOFTPLUS_SHARPNESS = 30
_PANELS_PER_FIRST_PANEL = 3  # a third are laid out beforehand, and the others go where the gradient changes
_WIDTH_EXPONENT = 0.25  # in a panel's claim to be split, so that a true jump does not take all the splits


class _SmoothRelu(TorchFunctionMode):
    """Gives a ReLU the derivatives of a softplus, as in the paper, while it keeps its own values.

    A ReLU's second derivative is zero wherever it exists, so its bend would be missed.
    """

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function not in (torch.relu, torch.Tensor.relu, torch.nn.functional.relu):
            return function(*args, **kwargs or {})
        smooth = torch.nn.functional.softplus(args[0], _SOFTPLUS_SHARPNESS)
        return smooth + (args[0].clamp(min=0) - smooth).detach()


def explain(whole: WholeInput[str]) -> list[Estimate]:
    """Γ for each target. Its row sums are the attributions."""
    function, start, end = whole.gradient_path()
    with torch.no_grad():
        baselines = function(start)[0].tolist()
    affordable_panels = (whole.budget - 3) // _CALLS_PER_PANEL  # after the path's two ends, and the last edge
    points, weights = _quadrature(_panel_edges(function, end, min(whole.steps, affordable_panels)))

    n = end.shape[1]
    matrices = np.zeros((len(baselines), n, n))
    point_batches = end.new_tensor(points).split(_POINTS_IN_A_BATCH)
    weight_batches = end.new_tensor(weights).split(_POINTS_IN_A_BATCH)
    for t, batch_weights in zip(point_batches, weight_batches, strict=True):
        gates = (t[:, None] * end).requires_grad_()
        with _SmoothRelu():
            scores = function(gates)
        for matrix, target_scores in zip(matrices, scores.T, strict=True):
            _add_integrand(matrix, target_scores, gates, t, batch_weights)

    estimates = []
    for matrix, baseline in zip(matrices, baselines, strict=True):
        symmetric = (matrix + matrix.T) / 2
        pairs = Interactions.from_matrix("together", symmetric, own=True)
        estimates.append(Estimate(symmetric.sum(axis=1), interactions=(pairs,), baseline=baseline))
    return estimates


def _add_integrand(matrix: Array, scores: Any, gates: Any, t: Any, weights: Any) -> None:
    """Add Σ weight · (t · Hessian + diag(gradient)) to an (n, n) matrix, for the (k,) scores of (k, n) gates."""
    (gradient,) = torch.autograd.grad(scores.sum(), gates, create_graph=True)
    matrix += np.diag((weights @ gradient).detach().cpu().numpy())
    if not gradient.requires_grad:  # a linear model has no Hessian
        return
    for part in range(len(matrix)):
        (second,) = torch.autograd.grad(gradient[:, part].sum(), gates, retain_graph=True, materialize_grads=True)
        matrix[part] += ((weights * t) @ second).detach().cpu().numpy()


def _panel_edges(function: Callable[[Any], Any], end: Any, n_panels: int) -> Array:
    """(panels + 1,) cuts from 0 to 1, finest where the first target's gradient changes most.

    Attention can flip within a thousandth of the path, and even steps would miss that spike in the Hessian or land
    on it.
    """

    def measure(t: Array) -> Array:
        """(k,) -> (k, 1 + n) the score, and then its gradient."""
        gates = (end.new_tensor(t)[:, None] * end).requires_grad_()
        scores = function(gates)[:, 0]
        (gradient,) = torch.autograd.grad(scores.sum(), gates)
        return torch.column_stack([scores, gradient]).detach().cpu().double().numpy()

    n_first = max(n_panels // _PANELS_PER_FIRST_PANEL, 1)
    edges = np.linspace(0, 1, n_first + 1) ** 2
    measured = measure(edges)
    while len(edges) <= n_panels:
        worst = _roughest_panel(edges, measured[:, 0], measured[:, 1:])
        middle = edges[worst : worst + 2].mean(keepdims=True)
        edges = np.insert(edges, worst + 1, middle)
        measured = np.insert(measured, worst + 1, measure(middle), axis=0)
    return edges


def _roughest_panel(edges: Array, scores: Array, gradients: Array) -> int:
    """The panel to split next, from the (k,) scores and (k, n) gradients at (k,) edges."""
    widths = np.diff(edges)
    gradient_changes = np.abs(np.diff(gradients, axis=0)).sum(axis=1)
    # A rise that the two ends' slopes do not account for hides a spike between them.
    mean_slopes = (gradients[1:] + gradients[:-1]).sum(axis=1) / 2
    hidden_slopes = np.abs(np.diff(scores) / widths - mean_slopes)
    return int(np.argmax((gradient_changes + hidden_slopes) * widths**_WIDTH_EXPONENT))


def _quadrature(edges: Array) -> tuple[Array, Array]:
    """(2 · panels,) points t and their weights for ∫ -ln t · g(t) dt.

    The substitution t = s² tames the logarithm, and each panel gets two Gauss points in s.
    """
    starts = np.sqrt(edges[:-1, None])
    widths = np.diff(np.sqrt(edges))[:, None]
    s = starts + widths * (1 + np.array([-1, 1]) / np.sqrt(3)) / 2
    weights = -2 * np.log(s) * s * widths
    return (s**2).ravel(), weights.ravel()
