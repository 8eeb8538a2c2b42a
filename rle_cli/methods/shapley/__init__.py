"""Shapley values and their pairwise interactions."""

from rle_cli.methods.registry import METHODS, Method, Route, lazy

_IME = lazy("shapley.ime:explain")
_ROUTES = {"image": Route(_IME, 2000), "text": Route(_IME, 2000), "tabular": Route(_IME, 20_000)}
METHODS.add("ime", Method(_ROUTES, "probability", 2, ("tolerance", "reference"), smallest_budget=1))
