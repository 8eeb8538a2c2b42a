"""Relational Local Explanations: the default method, and the paper's own."""

from dataclasses import replace

from rle_cli.methods.registry import METHODS, Method, Route, lazy

_PICTURES = Route(lazy("rle.pictures.steps:explain"), 1000, lazy("rle.pictures.steps:refit"), couples_targets=True)
_TEXTS = Route(lazy("rle.text.steps:explain"), 1000, lazy("rle.text.steps:refit"), couples_targets=True)
_RLE = Method({"image": _PICTURES, "text": _TEXTS}, "log-odds", 4, ("tolerance", "runs", "refine"), fitted=True)
# Shuffles know a pair to two or three digits; seven keep sums right and files small.
METHODS.add("rle", replace(_RLE, digits=7, map_unit="patch", takes_many_words=True))
_PAPER, _REFIT = lazy("rle.paper:explain"), lazy("rle.paper:fit")
_ROUTES = {"image": Route(_PAPER, 5000, _REFIT), "text": Route(_PAPER, 2000, _REFIT)}
METHODS.add("rle-paper", Method(_ROUTES, "probability", 2, ("runs",), fitted=True, remedy="or --method rle"))
