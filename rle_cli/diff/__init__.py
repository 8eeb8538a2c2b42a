"""`rle diff`: what changed between two runs by more than sampling explains.

`matching` pairs the two runs' results, `changes` compares one pair, and `runs` does both for whole folders.
"""

from rle_cli.diff.runs import Change, Difference, compare_runs

__all__ = ["Change", "Difference", "compare_runs"]
