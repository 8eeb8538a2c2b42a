"""The Python interface. `rle_cli` offers its functions and `Explainer`."""

from rle_cli.api.explainer import Explainer, explain
from rle_cli.api.explanations import Explanation, Run, load, load_run

__all__ = ["Explainer", "Explanation", "Run", "explain", "load", "load_run"]
