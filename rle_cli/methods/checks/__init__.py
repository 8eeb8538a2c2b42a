"""Checks: the smallest edits found that change the model's answer, and the fewest parts that keep it alone.

A check is a real edit, and what it reports is the model's own prediction. A method's fit serves only as a *surrogate*
that ranks the edits worth trying. Read `steps.py` first, and then any of the searches:

- `fewest.py` finds the `remove` and `keep` checks, among the sets that `sets.py` proposes.
- `replacing.py` finds a text's `replace` check, with words from a masked language model.
- `counterfactuals.py` finds a row's `change` checks, which `changes.py` makes and prices.

`searching.py` lets searches share the model's batches. A picture's checks are in `methods/rle/pictures/`.
"""
