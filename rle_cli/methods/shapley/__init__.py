"""Shapley values and their pairwise interactions."""

from rle_cli.methods.registry import METHODS, Lazy, Method, Route

_IME = Lazy("shapley.ime:explain")
_BUDGETS = {"image": 2000, "text": 2000, "tabular": 20_000}
_ROUTES = {modality: Route(_IME, budget, couples_targets=True) for modality, budget in _BUDGETS.items()}
METHODS.add("ime", Method(_ROUTES, "probability", 3, ("tolerance", "reference"), smallest_budget=1))
