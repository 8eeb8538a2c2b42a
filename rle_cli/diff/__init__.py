"""`rle diff`: what changed between two runs by more than sampling explains, and why.

`runs` puts it all together. It opens the `folders`, pairs their results (`matching`) and their audits' inputs
(`answers`), and lists each pair's `changes`.

A *cause* is something that one model relies on and the other does not; `reliance` has the test. Causes come from
the `audits`, and from the explanations that are `shared`: `words`, `columns` and `areas` say what recurs in those,
and `shifts` how far its effect has moved.
"""

from rle_cli.diff.causes import Cause
from rle_cli.diff.runs import Change, Difference, compare_runs

__all__ = ["Cause", "Change", "Difference", "compare_runs"]
