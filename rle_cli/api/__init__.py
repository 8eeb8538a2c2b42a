"""The Python interface, which `rle_cli` offers under the same names."""

from rle_cli.api.explainer import Explainer, explain
from rle_cli.api.results import Audit, Result, Run, load, load_run

__all__ = ["Audit", "Explainer", "Result", "Run", "explain", "load", "load_run"]
