"""A target turns a model's own outputs into the number that is explained.

`base.py` has the interface. Each other kind is one file: `class_score.py`, `contrast.py`, `regression.py` and
`answer.py`. `scales.py` has the formulas for probabilities and log-odds, and `naming.py` finds what --target names.
"""
