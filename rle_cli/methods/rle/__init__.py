"""Relational Local Explanations: the default method, and the paper's own."""

from dataclasses import replace

from rle_cli.methods.registry import METHODS, Lazy, Method, Route

_PICTURES = Route(Lazy("rle.pictures.steps:explain"), 1000, Lazy("rle.pictures.steps:refit"), couples_targets=True)
_TEXTS = Route(Lazy("rle.text.steps:explain"), 1000, Lazy("rle.text.steps:refit"), couples_targets=True)
_RLE = Method({"image": _PICTURES, "text": _TEXTS}, "log-odds", 5, ("tolerance", "runs", "refine"), fitted=True)
# Shuffles know a pair to two or three digits; seven keep sums right and files small.
METHODS.add("rle", replace(_RLE, digits=7, map_unit="patch", takes_many_words=True))
_PAPER, _REFIT = Lazy("rle.paper:explain"), Lazy("rle.paper:fit")
_ROUTES = {"image": Route(_PAPER, 5000, _REFIT), "text": Route(_PAPER, 2000, _REFIT)}
METHODS.add("rle-paper", Method(_ROUTES, "probability", 2, ("runs",), fitted=True, remedy="or --method rle"))
