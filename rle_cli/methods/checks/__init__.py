"""Checks: the fewest parts found whose removal changes the model's answer, and the fewest that keep it alone.

A check is a real edit, and what it reports is the model's own prediction. A method's fit serves only as a
*surrogate* that ranks the edits worth trying:

1. A beam search on the surrogate proposes a few sets of parts of each size (`proposals.py`).
2. The best sets of rising sizes go to the model until one works, and the size is then bisected (`search.py`).

`parts.py` joins the two for words and columns. A picture's regions are so few that all their sets are proposed.
"""
