"""A copy of a tree model, from which Shapley values can be computed without asking the model.

1. `readers.py` reads each library's trees into one form, an `Ensemble` (`ensemble.py`).
2. `owners.py` finds the part that each of the trees' features comes from, through any steps of a Pipeline.
3. `links.py` finds the function from the trees' sums to the model's outputs.
4. `copies.py` puts them together for one row, as a `TreeGame`.

None of this is trusted: `methods/shapley/trees.py` compares the copy with the model on every row.
"""
